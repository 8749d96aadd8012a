package values

import "cmp"

func (v *validator) metadata(name *format) {
	v.text(v.object.Get("metadata", "name"), cmp.Or(name, dnsSubdomain))
}
