package check

import (
	"cmp"
	"fmt"
	"slices"
	"strings"

	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/api/resource"

	"sluice.dev/sluice/internal/findings"
	"sluice.dev/sluice/internal/kube/objects"
	"sluice.dev/sluice/internal/text"
)

// ResourceQuota names this rule.
const ResourceQuota findings.Rule = "resource-quota"

var resourceQuotaRule = Rule{
	ID: ResourceQuota, run: resourceQuota,
	Summary: "A ResourceQuota would refuse an object, some of its pods, or an update.",
}

// A quotaCheck is one ResourceQuota, with what counts against it.
type quotaCheck struct {
	*quotaLedger
	quota   *objects.Object
	hard    corev1.ResourceList
	charges []quotaCharge
	// blamed holds the objects that have a finding, since a pod that is too large is often so in every resource.
	blamed map[*objects.Object]bool
}

func resourceQuota(x *index) {
	quotas := x.ofKind("", "ResourceQuota")
	if len(quotas) == 0 {
		return
	}
	ledger := newQuotaLedger(x, quotas)
	for _, quota := range quotas {
		if x.unreadable[quota] {
			continue
		}
		q := quotaCheck{quotaLedger: ledger, quota: quota, hard: amountsOf(quota.Get("spec", "hard")), blamed: map[*objects.Object]bool{}}
		for _, charge := range ledger.charges[quota.Namespace()] {
			if inQuotaScopes(x, quota, charge) {
				q.charges = append(q.charges, charge)
			}
		}
		q.unstatedResources()
		var withRoom []corev1.ResourceName
		for _, name := range resourceNames(q.hard) {
			if q.fitsEach(name) && q.fitsAll(name) {
				withRoom = append(withRoom, name)
			}
		}
		for _, name := range withRoom {
			q.roomToGrow(name)
		}
	}
}

func (q quotaCheck) report(charge quotaCharge, finding findings.Finding) {
	if !q.blamed[charge.owner] {
		q.blamed[charge.owner] = true
		q.x.report(finding.AsWarningIf(charge.unsure))
	}
}

// allows reads like "ResourceQuota team allows 2 of requests.cpu".
func (q quotaCheck) allows(name corev1.ResourceName) string {
	return fmt.Sprintf("ResourceQuota %s allows %s of %s", q.quota.Name(), amountText(q.hard[name]), name)
}

// unstatedResources finds containers that lack a request or a limit for the CPU or memory that the quota counts.
func (q quotaCheck) unstatedResources() {
	for _, charge := range q.charges {
		if charge.pod == nil || charge.pod.admitted.Spec.Resources != nil {
			continue // A pod's own resources stand for its containers'.
		}
		var lacking, missing []string
		var first *sizedContainer
		for _, c := range charge.pod.containers {
			if unstated := q.unstatedIn(c); len(unstated) > 0 {
				first = cmp.Or(first, &c)
				lacking = append(lacking, c.at.Get("name").Str())
				missing = append(missing, unstated...)
			}
		}
		if first == nil {
			continue
		}
		slices.Sort(missing)
		fields := strings.Join(slices.Compact(missing), ", ")
		sure := q.sizer.knowsDefaults(q.quota)
		unless := ""
		if !sure {
			unless = " unless a LimitRange on the cluster gives defaults"
		}
		q.report(charge, charge.owner.Errorf(ResourceQuota, cmp.Or(first.at.Get("resources"), first.at),
			`ResourceQuota %s needs every container to state %s. That is missing in %s, so no pod would be created ("failed quota: must specify")%s.`,
			q.quota.Name(), fields, text.Some(lacking), unless).
			WithFixf("set %s under resources in %s, or add a LimitRange with defaults", fields, text.Some(lacking)).AsWarningIf(!sure))
	}
}

func (q quotaCheck) unstatedIn(c sizedContainer) (missing []string) {
	for name := range q.hard {
		side, plain := splitQuotaName(name)
		amounts := c.Requests
		if side == "limits" {
			amounts = c.Limits
		}
		if _, stated := amounts[plain]; !stated && (plain == corev1.ResourceCPU || plain == corev1.ResourceMemory) {
			missing = append(missing, side+"."+string(plain))
		}
	}
	return missing
}

// fitsEach finds one pod, claim or object that is more than the whole quota.
func (q quotaCheck) fitsEach(name corev1.ResourceName) (fits bool) {
	fits = true
	for _, charge := range q.charges {
		if each := charge.each[name]; exceeds(each, q.hard[name]) && q.x.isRendered(charge.owner) {
			fits = false
			q.report(charge, charge.owner.Errorf(ResourceQuota, charge.field(name), `%s, and one %s takes %s, so the API server would refuse it ("exceeded quota").`,
				q.allows(name), charge.noun(), amountText(each)).WithFix(q.fix(name, each)))
		}
	}
	return fits
}

func (q quotaCheck) fix(name corev1.ResourceName, needed resource.Quantity) string {
	return fmt.Sprintf("use less, or raise %s in the quota to %s", name, amountText(needed))
}

// total sums the charges that last and pass a test.
func (q quotaCheck) total(name corev1.ResourceName, counts func(quotaCharge) bool) (sum resource.Quantity) {
	for _, charge := range q.charges {
		if each, charged := charge.each[name]; charged && charge.lasting && counts(charge) {
			sum = plusTimes(sum, each, charge.count)
		}
	}
	return sum
}

func isSureCharge(charge quotaCharge) bool { return !charge.unsure }

func isAnyCharge(quotaCharge) bool { return true }

// fitsAll finds a namespace whose objects together are more than the quota.
func (q quotaCheck) fitsAll(name corev1.ResourceName) (fits bool) {
	hard := q.hard[name]
	total := q.total(name, isAnyCharge)
	culprit, found := q.culprit(name)
	if exceeds(total, hard) {
		if found {
			q.report(culprit, culprit.owner.Errorf(ResourceQuota, culprit.field(name),
				`%s, but the namespace needs %s, of which this %s takes %s. The API server would refuse what comes last ("exceeded quota").`,
				q.allows(name), amountText(total), culprit.owner.Kind(), culprit.share(name)).
				WithFix(q.fix(name, total)).AsWarningIf(!exceeds(q.total(name, isSureCharge), hard)))
		}
		return false
	}
	used := amountsOf(q.quota.Get("status", "used"))[name]
	added := q.total(name, q.isNew)
	needed := plusTimes(used, added, 1)
	if found && !q.x.isRendered(q.quota) && !added.IsZero() && exceeds(needed, hard) {
		q.report(culprit, culprit.owner.Errorf(ResourceQuota, culprit.field(name),
			`%s, and its status says that %s is in use. Unless that counts these objects already, the %s that they add would be refused ("exceeded quota").`,
			q.allows(name), amountText(used), amountText(added)).WithFix(q.fix(name, needed)).AsWarning())
		return false
	}
	return true
}

func (q quotaCheck) isNew(charge quotaCharge) bool {
	return q.x.isRendered(charge.owner) && q.released[q.x.identity(charge.owner)] == nil
}

// culprit returns the rendered object that takes the most, preferring one that has changed since the last release.
func (q quotaCheck) culprit(name corev1.ResourceName) (culprit quotaCharge, found bool) {
	var most resource.Quantity
	culpritChanged := false
	for _, charge := range q.charges {
		share := plusTimes(resource.Quantity{}, charge.each[name], charge.count)
		if !charge.lasting || share.IsZero() || !q.x.isRendered(charge.owner) {
			continue
		}
		before := q.released[q.x.identity(charge.owner)]
		changed := before == nil || !before.Get("spec").Equal(charge.owner.Get("spec"))
		if !found || changed && !culpritChanged || changed == culpritChanged && !exceeds(most, share) {
			culprit = charge
			most = share
			culpritChanged = changed
			found = true
		}
	}
	return culprit, found
}

// roomToGrow finds pods that come on top of those that fit: an update's, a Job's, or an autoscaler's.
func (q quotaCheck) roomToGrow(name corev1.ResourceName) {
	hard := q.hard[name]
	total := q.total(name, isAnyCharge)
	sure := q.total(name, isSureCharge)
	for _, charge := range q.charges {
		each := charge.each[name]
		if charge.pod == nil || each.IsZero() {
			continue
		}
		w := charge.pod.workload
		needed := plusTimes(total, each, 1)
		switch autoscaler := q.scale.of(w); {
		case exceeds(needed, hard) && !charge.lasting:
			q.report(charge, w.Errorf(ResourceQuota, charge.field(name),
				`%s, and the pods that keep running take %s. Once they are up, this %s's pod would be refused its %s ("exceeded quota").`,
				q.allows(name), amountText(total), w.Kind(), amountText(each)).WithFix(q.fix(name, needed)).AsWarning())
		case exceeds(needed, hard) && surgesFirst(w, charge.count):
			q.report(charge, w.Errorf(ResourceQuota, cmp.Or(w.Get("spec", "strategy"), w.Get("spec", "updateStrategy"), charge.field(name)),
				`%s, and the namespace takes %s. No old pod stops first, as maxUnavailable comes to 0, so an update's new pod would be refused for ever ("exceeded quota").`,
				q.allows(name), amountText(total)).
				WithFixf("set the strategy's rollingUpdate to {maxSurge: 0, maxUnavailable: 1}, or raise %s in the quota to %s", name, amountText(needed)).
				AsWarningIf(!exceeds(plusTimes(sure, each, 1), hard)))
		case autoscaler != nil && !q.blamed[autoscaler] && !q.blamed[w.Object]:
			most := autoscaler.Get("spec", "maxReplicas")
			if full := plusTimes(total, each, max(most.IntOr(0)-charge.count, 0)); exceeds(full, hard) {
				q.blamed[autoscaler] = true
				q.x.report(autoscaler.Errorf(ResourceQuota, most, `%s, but with %s replicas of %s the namespace needs %s, so under load some pods would be refused ("exceeded quota").`,
					q.allows(name), most.Text(), w.Name(), amountText(full)).
					WithFixf("lower maxReplicas, or raise %s in the quota to %s", name, amountText(full)).AsWarning())
			}
		}
	}
}
