package findings

// A Rule is a kind of mistake. Its name is public: severities and waivers use it.
type Rule string

// The rules.
const (
	Config             Rule = "config"
	Schema             Rule = "schema"
	InvalidValue       Rule = "invalid-value"
	APINotServed       Rule = "api-not-served"
	DuplicateObject    Rule = "duplicate-object"
	MissingReference   Rule = "missing-reference"
	SelectorMismatch   Rule = "selector-mismatch"
	KubeletDir         Rule = "kubelet-dir"
	ConfigNotMounted   Rule = "config-not-mounted"
	PodAdmission       Rule = "pod-admission"
	LeaderElectionRBAC Rule = "leader-election-rbac"
	Unschedulable      Rule = "unschedulable"
	RolloutDeadlock    Rule = "rollout-deadlock"
	PlaintextSecret    Rule = "plaintext-secret"
	Prerequisite       Rule = "prerequisite"
	ImmutableField     Rule = "immutable-field"
	DestructiveRemoval Rule = "destructive-removal"
)

// Rules returns every rule.
func Rules() []Rule {
	return []Rule{
		Config, Schema, InvalidValue, APINotServed, DuplicateObject, MissingReference, SelectorMismatch,
		KubeletDir, ConfigNotMounted, PodAdmission, LeaderElectionRBAC, Unschedulable, RolloutDeadlock,
		PlaintextSecret, Prerequisite, ImmutableField, DestructiveRemoval,
	}
}
