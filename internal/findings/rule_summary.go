package findings

// Summary says in one sentence what a rule finds.
func (r Rule) Summary() string {
	return map[Rule]string{
		Config:             "The CUE, values, sources or function configs are wrong.",
		Schema:             "A field is unknown, repeated, missing or of the wrong type.",
		InvalidValue:       "The API server would refuse a value.",
		APINotServed:       "Neither the cluster nor a rendered CRD serves a kind or version.",
		DuplicateObject:    "One object is defined twice.",
		MissingReference:   "A reference by name leads nowhere.",
		SelectorMismatch:   "Selectors overlap, or select nothing.",
		KubeletDir:         "A kubelet path is wrong for the cluster.",
		ConfigNotMounted:   "A flag or variable names a file that no mount supplies.",
		PodAdmission:       "Pod Security, or every SCC open to its account, would refuse a pod.",
		LeaderElectionRBAC: "Leader election lacks its rights, or replicas lack leader election.",
		Unschedulable:      "No node pool fits a pod's selector, affinity and tolerations.",
		RolloutDeadlock:    "A rollout or a drain could never finish.",
		PlaintextSecret:    "A secret value would be published in plain text.",
		Prerequisite:       "The cluster lacks something that a bundle requires.",
		ImmutableField:     "The API server would refuse a change in place.",
		DestructiveRemoval: "A removal would lose data.",
	}[r]
}
