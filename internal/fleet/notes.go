package fleet

// Recall fills into with what [Fleet.Keep] stored under a kind and a key, in any run of this build.
// The cache is not signed, so what it says may spare work, but must never be what is published.
func (f *Fleet) Recall(into any, kind string, key ...string) (found bool) {
	return f.cache != nil && f.cache.get(f.cache.key(kind, key...), into)
}

// Keep stores the JSON of a value, which must hold no secret. Without a cache it does nothing.
func (f *Fleet) Keep(value any, kind string, key ...string) {
	if f.cache != nil {
		f.cache.put(f.cache.key(kind, key...), value)
	}
}
