package oci

import (
	"context"
	"fmt"
	"regexp"
	"slices"
	"strings"

	"golang.org/x/sync/errgroup"

	"sluice.dev/sluice/internal/tree"
)

// contentTagEnd matches what follows the environment in a [ContentTag].
const contentTagEnd = `-sha256-[0-9a-f]{16}$`

// reservedTag matches content tags, and the tags that cosign attaches things under.
var reservedTag = regexp.MustCompile(contentTagEnd + `|^sha256-[0-9a-f]{64}`)

// ContentTag names a tree for good. It holds the environment because the tree's digest does not, and a layout holds many.
func ContentTag(environment, digest string) string {
	return fmt.Sprintf("%s-sha256-%.16s", environment, strings.TrimPrefix(digest, "sha256:"))
}

func contentTag(t tree.Lazy) string { return ContentTag(t.Environment, t.Digest) }

// A Content is a tree that was published to a repository at some time.
type Content struct {
	// Tag never moves, and Revision is the source revision that first published the tree, or "".
	Tag, Revision string
}

// Contents lists an environment's trees by their content tags, in no order of time.
func (t Tag) Contents(ctx context.Context, environment string) ([]Content, error) {
	tags, err := t.store.tags(ctx)
	if err != nil {
		return nil, err
	}
	own := regexp.MustCompile(`^` + regexp.QuoteMeta(environment) + contentTagEnd)
	tags = slices.DeleteFunc(tags, func(tag string) bool { return !own.MatchString(tag) })
	slices.Sort(tags)
	contents := make([]Content, len(tags))
	group, ctx := errgroup.WithContext(ctx)
	group.SetLimit(8)
	for i, tag := range tags {
		group.Go(func() error {
			manifest, err := t.store.manifest(ctx, tag)
			contents[i] = Content{tag, revisionOf(manifest)}
			return err
		})
	}
	return contents, group.Wait()
}
