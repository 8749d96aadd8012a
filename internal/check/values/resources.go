package values

import (
	"cmp"
	"fmt"
	"slices"
	"strings"

	"k8s.io/apimachinery/pkg/api/resource"

	"sluice.dev/sluice/internal/doc"
	"sluice.dev/sluice/internal/text"
)

// leastMemory is a limit in bytes below which no runtime can start a container.
const leastMemory = 256 << 10

func (v *validator) containerResources(p pod, resources *doc.Node) {
	if !resources.IsSet() {
		return
	}
	v.requestsAndLimits(resources)
	if v.minor < 34 {
		return
	}
	for _, claim := range resources.Get("claims").Items() {
		if name := claim.Get("name"); v.required(claim, "name") && p.spec.Get("resourceClaims").Find("name", name.Str()) == nil {
			v.refuse(name, "The claim "+quote(name.Str())+" is not among the pod's `resourceClaims`", "add it there, or remove it here")
		}
	}
}

// podResources checks what the pod asks for as a whole. Earlier servers drop these fields.
func (v *validator) podResources(spec *doc.Node) {
	if v.minor < 34 {
		return
	}
	v.unique(spec.Get("resourceClaims"), "name")
	for _, claim := range spec.Get("resourceClaims").Items() {
		v.requiredText(claim, "name", dnsLabel)
		v.text(claim.Get(v.exactlyOne(claim, "resourceClaimName", "resourceClaimTemplateName")), dnsSubdomain)
	}
	resources := spec.Get("resources")
	if !resources.IsSet() {
		return
	}
	v.forbidden(resources.Get("claims"), "for a whole pod")
	for _, side := range []string{"limits", "requests"} {
		for _, f := range resources.Get(side).Fields() {
			if f.Key != "cpu" && f.Key != "memory" && !isHugePages(f.Key) {
				v.refuse(f.Value, "A whole pod can ask only for cpu, memory and huge pages", "move it to a container")
			}
		}
	}
	v.requestsAndLimits(resources)
	for _, f := range resources.Get("limits").Fields() {
		whole, hasWhole := quantityOf(f.Value)
		for n := range spec.All("containers", doc.Each, "resources", "limits", f.Key) {
			if part, ok := quantityOf(n); ok && hasWhole && part.Cmp(whole) > 0 {
				v.refuse(n, "The container's limit of "+n.Text()+" is above the whole pod's, "+f.Value.Text(), "lower it, or raise the pod's")
			}
		}
	}
	v.coversRequests(spec, resources.Get("requests"))
	v.withOutcome("The API server would refuse the pod.", func() { v.coversRequests(spec, resources.Get("limits")) })
}

// coversRequests refuses each of a whole pod's amounts that is less than its containers request together.
func (v *validator) coversRequests(spec, amounts *doc.Node) {
	for _, f := range amounts.Fields() {
		var sum resource.Quantity
		for n := range spec.All("containers", doc.Each, "resources", "requests", f.Key) {
			part, _ := quantityOf(n)
			sum.Add(part)
		}
		if whole, ok := quantityOf(f.Value); ok && sum.Cmp(whole) > 0 {
			v.refuse(f.Value, "The whole pod is given "+f.Value.Text()+", but its containers request "+sum.String(), "raise it to "+sum.String())
		}
	}
}

func (v *validator) requestsAndLimits(resources *doc.Node) {
	limits := resources.Get("limits")
	requests := resources.Get("requests")
	for _, f := range limits.Fields() {
		limit, ok := v.amount(f, resources)
		if !ok || v.tinyLimit(f, limit) {
			continue
		}
		n := requests.Get(f.Key)
		request, ok := quantityOf(n)
		request.RoundUp(resource.Milli)
		switch order := request.Cmp(limit); {
		case !ok || order == 0:
		case !canOvercommit(f.Key):
			v.refuse(n, fmt.Sprintf("The request for %s is %s and its limit %s, but for this resource they must be equal", f.Key, n.Text(), f.Value.Text()),
				"remove the request, which defaults to the limit")
		case order > 0:
			v.refuse(n, fmt.Sprintf("The request for %s, %s, is above its limit, %s", f.Key, n.Text(), cmp.Or(f.Value.Text(), "null")),
				"lower the request, or raise the limit")
		}
	}
	for _, f := range requests.Fields() {
		if !isPlainResource(f.Key) && limits.Get(f.Key).Equal(f.Value) {
			continue // Anything wrong has been said of the limit.
		}
		request, ok := v.amount(f, resources)
		switch {
		case !ok:
		case !canOvercommit(f.Key) && limits.Get(f.Key) == nil:
			v.refuse(f.Value, "The request for "+f.Key+" has no limit, which this resource needs", "move it to `limits`")
		case isMilliBytes(f, request) && !strings.HasSuffix(limits.Get(f.Key).Str(), "m"):
			v.warn(f.Value, "The request for "+f.Key+" is "+f.Value.Str()+", in thousandths of a byte. The scheduler would keep no room for it.", mebibytesFix(f.Value))
		}
	}
}

// amount checks one resource's name and quantity, and rounds it as the server does.
func (v *validator) amount(f doc.Field, resources *doc.Node) (amount resource.Quantity, ok bool) {
	if !v.containerResourceName(f) {
		return amount, false
	}
	if f.Value.Kind() == doc.NullKind {
		return amount, true // The server reads it as 0.
	}
	amount, ok = v.quantity(f.Value)
	amount.RoundUp(resource.Milli)
	switch {
	case !ok:
	case isHugePages(f.Key):
		page, err := resource.ParseQuantity(strings.TrimPrefix(f.Key, "hugepages-"))
		if err != nil || page.Value() <= 0 || amount.Value()%page.Value() != 0 {
			v.refuse(f.Value, f.Value.Text()+" is not a whole number of "+f.Key, "use a multiple of the page's size")
		}
		has := func(name string) bool {
			return resources.Get("limits", name) != nil || resources.Get("requests", name) != nil
		}
		if !has("cpu") && !has("memory") {
			v.refuse(f.Value, "Huge pages need cpu or memory to be set too", "add a request for memory")
		}
	case !canOvercommit(f.Key) && amount.MilliValue()%1000 != 0:
		v.refuse(f.Value, f.Key+" is counted in whole units, but is "+f.Value.Text(), "use a whole number")
	}
	return amount, ok
}

func (v *validator) containerResourceName(f doc.Field) bool {
	switch {
	case isPlainResource(f.Key):
		return true
	case !v.key(f, qualifiedName):
	case isHugePages(f.Key), strings.Contains(f.Key, "/") && !strings.HasPrefix(f.Key, "requests."):
		return true
	default:
		v.refuse(f.Value, quote(f.Key)+" is not a resource of a container; one of a device has a domain, as nvidia.com/gpu does",
			text.Fix(f.Key, computeNames))
	}
	return false
}

// tinyLimit finds a limit whose unit was mistyped or left out.
func (v *validator) tinyLimit(f doc.Field, limit resource.Quantity) bool {
	outcome := "The container could never start."
	if f.Key != "memory" {
		outcome = "The pod would be evicted as soon as it wrote anything."
	}
	switch {
	case isMilliBytes(f, limit):
		v.fail(f.Value, "The limit on "+f.Key+" is "+f.Value.Str()+", and m means thousandths of a byte. "+outcome, mebibytesFix(f.Value))
	case f.Key == "memory" && limit.Sign() > 0 && limit.CmpInt64(leastMemory) < 0:
		v.fail(f.Value, fmt.Sprintf("The limit on memory is only %d bytes. %s", limit.Value(), outcome), "give it a unit such as Mi or Gi")
	default:
		return false
	}
	return true
}

// isMilliBytes leaves alone the likes of 1288490188800m, which is how the server prints 1.2Gi.
func isMilliBytes(f doc.Field, amount resource.Quantity) bool {
	return (f.Key == "memory" || f.Key == "ephemeral-storage") && strings.HasSuffix(f.Value.Str(), "m") && amount.Sign() > 0 && amount.CmpInt64(1<<10) < 0
}

func mebibytesFix(n *doc.Node) string { return "write " + strings.TrimSuffix(n.Str(), "m") + "Mi" }

func isPlainResource(name string) bool { return slices.Contains(computeNames, name) }

func isHugePages(name string) bool { return strings.HasPrefix(name, "hugepages-") }

// canOvercommit reports whether a request may be below its limit.
func canOvercommit(name string) bool {
	return !isHugePages(name) && (!strings.Contains(name, "/") || strings.Contains(name, "kubernetes.io/"))
}
