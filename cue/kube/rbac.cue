package kube

// Sets of verbs for #Rule.
verbs: {
	read: ["get", "list", "watch"]
	patch: ["get", "list", "watch", "patch"]
	update: ["get", "list", "watch", "update", "patch"]
	manage: ["get", "list", "watch", "create", "update", "patch", "delete"]
}

// #Rule is one RBAC rule. It is about the core API group unless it names another.
#Rule: {
	apiGroups: *[""] | [string, ...string]
	resources!: [string, ...string]
	resourceNames?: [string, ...string]
	verbs!: [string, ...string]
}

// Rules that most controllers need.
rules: {
	events: #Rule & {resources: ["events"], verbs: ["list", "watch", "create", "update", "patch"]}

	// Belongs in an account's rules, not its clusterRules: a lease lives beside its holder.
	leaderElection: #Rule & {
		apiGroups: ["coordination.k8s.io"]
		resources: ["leases"]
		verbs: ["get", "list", "watch", "create", "update", "delete"]
	}
}

// #Account is a ServiceAccount with its roles and their bindings.
// A role with no rules is left out.
#Account: A={
	name!:      string
	namespace!: string

	// What the account may do in its own namespace.
	rules: [...#Rule]

	// What the account may do in the whole cluster.
	clusterRules: [...#Rule]

	// The ClusterRole and its binding are named NAMESPACE:NAME, so that two
	// systems, or two installs of one, never overwrite each other's.
	clusterRoleName: *"\(A.namespace):\(A.name)" | string

	let subject = {kind: "ServiceAccount", name: A.name, namespace: A.namespace}

	objects: #Objects
	objects: ServiceAccount: (A.name): {...}
	if len(A.rules) > 0 {
		objects: Role: (A.name): {rules: A.rules, ...}
		objects: RoleBinding: (A.name): {
			roleRef: {apiGroup: "rbac.authorization.k8s.io", kind: "Role", name: A.name}
			subjects: [subject]
			...
		}
	}
	if len(A.clusterRules) > 0 {
		objects: ClusterRole: (A.clusterRoleName): {rules: A.clusterRules, ...}
		objects: ClusterRoleBinding: (A.clusterRoleName): {
			roleRef: {apiGroup: "rbac.authorization.k8s.io", kind: "ClusterRole", name: A.clusterRoleName}
			subjects: [subject]
			...
		}
	}
}
