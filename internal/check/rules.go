package check

import (
	"sync"

	"sluice.dev/sluice/internal/findings"
)

// A Rule describes one check, beside its code.
type Rule struct {
	ID findings.Rule
	// Summary says in one sentence what the rule finds.
	Summary string
	// NeedsBaseline is for a rule that compares with the last release.
	NeedsBaseline bool
	// NeedsFollow is for a rule about the units of a followed repository.
	NeedsFollow bool
	// Irreversible is for harm that a publish makes permanent. The severity of "*" cannot lower it then.
	Irreversible bool

	// splitFrom is the rule that gave some of these findings in an earlier release. Its waivers and severity still hold for them.
	splitFrom findings.Rule
	run       func(*index)
}

// Rules returns every rule, in the order that they run. The first ones mark the objects that
// the API server cannot even read, and later ones about the same mistake leave those alone.
func Rules() []Rule {
	return []Rule{
		configRule,
		duplicateObjectRule,
		apiNotServedRule,
		schemaRule,
		invalidValueRule,
		missingReferenceRule,
		selectorMismatchRule,
		portMismatchRule,
		backendProtocolRule,
		unservedRouteRule,
		gatewayAPIRule,
		ingressControllerRule,
		loadBalancerRule,
		networkPolicyRule,
		serviceAddressRule,
		kubeletDirRule,
		hostPathRule,
		platformRestrictionRule,
		configNotMountedRule,
		containerStartRule,
		malformedConfigRule,
		podAdmissionRule,
		admissionPolicyRule,
		leaderElectionRBACRule,
		missingPermissionRule,
		ineffectiveRBACRule,
		autoscalerRule,
		certificateRule,
		brokenWebhookRule,
		meshRoutingRule,
		sidecarInjectionRule,
		jobNeverEndsRule,
		prometheusConfigRule,
		csiDriverRule,
		syncConflictRule,
		installOrderRule,
		hookLifecycleRule,
		installerConfigRule,
		argoCDProjectRule,
		dependsOnRule,
		fluxSubstitutionRule,
		classConflictRule,
		limitRangeRule,
		resourceQuotaRule,
		volumeBindingRule,
		unschedulableRule,
		rolloutDeadlockRule,
		imageMissingRule,
		imageUnknownRule,
		imagePlatformRule,
		imageUserRule,
		imagePortRule,
		imageCommandRule,
		plaintextSecretRule,
		prerequisiteRule,
		immutableFieldRule,
		leftoverRecreateRule,
		staleCRDRule,
		destructiveRemovalRule,
	}
}

// configRule has nothing to run: its findings come from the stages before the checks.
var configRule = Rule{ID: findings.Config, Summary: "The CUE, values, sources or function configs are wrong."}

// ruleOf returns the zero Rule for a name that is not a rule's.
func ruleOf(id findings.Rule) Rule { return rulesByID()[id] }

var rulesByID = sync.OnceValue(func() map[findings.Rule]Rule {
	byID := map[findings.Rule]Rule{}
	for _, rule := range Rules() {
		byID[rule.ID] = rule
	}
	return byID
})
