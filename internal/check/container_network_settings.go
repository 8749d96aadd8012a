package check

import (
	"sluice.dev/sluice/internal/doc"
	"sluice.dev/sluice/internal/kube/objects"
)

// isNetworkSetting reports whether a setting says where to listen or to connect, or reads a variable as a port. Few do.
func isNetworkSetting(setting containerSetting) bool {
	_, listens := listenerIn(setting)
	return listens || len(addressesIn(setting)) > 0 || len(defaultedPortVariables([]containerSetting{setting})) > 0
}

// networkSettings is the part of [index.settingsOf] that the rules about traffic start from.
func (x *index) networkSettings(w *workload, container *doc.Node) []containerSetting {
	if w.network == nil {
		w.network = x.findNetworkSettings(w)
	}
	return w.network.byContainer[container]
}

// podNetworkSettings holds the settings of a pod that [isNetworkSetting]. Most pods have none, and then no map is made.
type podNetworkSettings struct {
	byContainer map[*doc.Node][]containerSetting
}

func (x *index) findNetworkSettings(w *workload) *podNetworkSettings {
	found := &podNetworkSettings{}
	for c := range objects.Containers(w.pod) {
		var settings []containerSetting
		x.eachSheet(w, c, func(sheet settingSheet, holder *objects.Object) {
			settings = appendHeld(settings, sheet.network, holder)
		})
		if len(settings) == 0 {
			continue
		}
		if found.byContainer == nil {
			found.byContainer = map[*doc.Node][]containerSetting{}
		}
		found.byContainer[c] = settings
	}
	return found
}
