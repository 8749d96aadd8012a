package fleet

import "sluice.dev/sluice/internal/findings"

// StoredFindings are findings in a form that JSON keeps whole, where their public form leaves out which are sensitive.
type StoredFindings []storedFinding

type storedFinding struct {
	findings.Finding
	Sensitive bool
}

// StoreFindings is the reverse of [StoredFindings.List].
func StoreFindings(found findings.List) (stored StoredFindings) {
	for _, finding := range found {
		stored = append(stored, storedFinding{finding, finding.Sensitive})
	}
	return stored
}

// List returns the findings.
func (s StoredFindings) List() (found findings.List) {
	for _, stored := range s {
		stored.Finding.Sensitive = stored.Sensitive
		found = append(found, stored.Finding)
	}
	return found
}
