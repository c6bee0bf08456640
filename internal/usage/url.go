package usage

import "strings"

// IsURL reports whether a path names something in a store, as s3://bucket/key does.
// A Windows drive, with its one letter, is no scheme.
func IsURL(path string) bool {
	scheme, _, found := strings.Cut(path, "://")
	return found && len(scheme) > 1 && !strings.ContainsAny(scheme, `/\`)
}
