package cli

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"

	"github.com/spf13/cobra"

	"sluice.dev/sluice/internal/diff"
	"sluice.dev/sluice/internal/findings"
	"sluice.dev/sluice/internal/follow"
	"sluice.dev/sluice/internal/manifests"
	"sluice.dev/sluice/internal/release"
	"sluice.dev/sluice/internal/report"
	"sluice.dev/sluice/internal/text"
)

// addManifestFlags adds -f, and the flags that say what an environment would.
func addManifestFlags(cmd *cobra.Command, request *manifests.Request) {
	flags := cmd.Flags()
	flags.StringArrayVarP(&request.Paths, "filename", "f", nil, cmd.Name()+" this file, folder or kustomization; `PATH` - is standard input; repeatable")
	flags.StringVar(&request.Platform, "platform", "", "with -f: the cluster's platform, by `name`")
	flags.StringVar(&request.Facts, "facts", "", "with -f: a YAML, JSON or CUE `file` of further cluster facts")
	flags.StringVarP(&request.Namespace, "namespace", "n", "", "with -f: the `namespace` that objects which name none are applied in")
	flags.BoolVar(&request.Follow, "follow", false, "with -f: expand what the objects tell Flux, Argo CD or k3s to apply")
	flags.BoolVar(&request.Offline, "offline", false, "with --follow: fetch nothing, and use the charts and sources that are cached")
	flags.StringVar(&request.Destination, "destination", "", "with --follow: take what goes to the cluster of this `name` or URL, instead of the agent's own")
	flags.StringVar(&request.Kubernetes, "kubernetes", "", "with -f: the cluster's `version`, such as 1.34")
	cobra.CheckErr(cmd.RegisterFlagCompletionFunc("platform", completePlatforms))
}

// addRuleFlags adds the flags that stand for an environment's `checks`.
func addRuleFlags(cmd *cobra.Command, request *manifests.Request) {
	flags := cmd.Flags()
	flags.StringArrayVar(&request.Policies, "policies", nil, "with -f: judge by your own ValidatingAdmissionPolicies in this file, folder or `GLOB`; repeatable")
	flags.StringToStringVar(&request.Severity, "severity", nil, "with -f: `RULE=LEVEL`, where LEVEL is error, warning or off; repeatable")
}

// namesManifests reports whether a command is for -f rather than for a project, and refuses a mix of the two.
// The flags in shared mean something to a project too.
func namesManifests(cmd *cobra.Command, args []string, request *manifests.Request, shared ...string) (bool, error) {
	isSet := func(name string) bool { return cmd.Flag(name) != nil && cmd.Flag(name).Changed }
	if err := refuseEmpty(cmd, "facts", "destination"); err != nil {
		return false, err
	}
	if len(request.Paths) == 0 {
		for _, flag := range []string{"platform", "kubernetes", "facts", "namespace", "policies", "severity", "follow", "offline", "destination"} {
			if isSet(flag) && !slices.Contains(shared, flag) {
				return false, errors.New("--" + flag + " needs -f: an environment states its own")
			}
		}
		return false, nil
	}
	switch {
	case len(args) > 0:
		return false, fmt.Errorf("-f %ss manifests, not the environment %q; give each path its own -f", cmd.Name(), args[0])
	case isSet("shard"):
		return false, errors.New("--shard splits environments, so it cannot go with -f")
	case !request.Follow && (request.Offline || request.Destination != ""):
		return false, errors.New("--offline and --destination need --follow")
	case request.Offline && request.InspectImages:
		return false, errors.New("--inspect-images asks the registries, so it cannot go with --offline")
	}
	return true, nil
}

func (a *app) checkManifests(ctx context.Context, request *manifests.Request) error {
	_, end := a.showProgress("Checking", 0)
	checked, err := manifests.Check(ctx, request)
	end()
	if err != nil {
		return usageError{err}
	}
	a.document.Unchecked = checked.Unchecked
	failed := a.reportManifests(request, checked.Findings, checked.Unfollowed)
	if failed == nil {
		a.summarize(fmt.Sprintf("Checked %s for %s %s: no errors", followedCount(checked.Objects, checked.Units), checked.Platform, checked.Kubernetes))
	}
	a.noteFollowable(checked.Followable)
	statesFact := func(finding findings.Finding) bool {
		return strings.Contains(finding.Fix, "`cluster: ") || strings.Contains(finding.Fix, "declare the fact")
	}
	if request.Follow && request.Facts == "" && slices.ContainsFunc(checked.Findings, statesFact) {
		a.note("What a fix has you declare of the cluster goes in a file such as facts.cue, which you pass with --facts.")
	}
	return failed
}

func (a *app) diffManifests(ctx context.Context, request *manifests.Request, units []string) error {
	if request.Against == "" {
		return errors.New("-f needs --against: git:REV, such as git:origin/main, or the same path in another checkout")
	}
	a.document.Changes = []diff.Change{}
	_, end := a.showProgress("Comparing", 0)
	compared, err := manifests.Compare(ctx, request)
	end()
	if err != nil {
		return usageError{err}
	}
	whole, err := compared.Report(units)
	if err != nil {
		return usageError{err}
	}
	a.document.Unchecked = compared.Unchecked
	failed := a.reportManifests(request, whole.Findings, compared.Unfollowed)
	a.noteFollowable(compared.Followable)
	return a.finishDiff(a.reportOf(request.Against, release.Comparison{Environments: whole.Environments}), failed)
}

func (a *app) renderManifests(ctx context.Context, request *manifests.Request, units []string) error {
	_, end := a.showProgress("Rendering", 0)
	rendered, err := manifests.Render(ctx, request)
	end()
	if err != nil {
		return usageError{err}
	}
	all, err := rendered.Cluster.Only(units)
	if err != nil {
		return usageError{err}
	}
	if err := a.printObjects(all); err != nil {
		return err
	}
	if err := a.reportManifests(request, rendered.Findings, rendered.Unfollowed()); err != nil {
		return err
	}
	a.summarize("Rendered " + text.Count(len(all), "object"))
	if request.Follow {
		a.note("This is for reading, not for applying: what charts generate, and what only the cluster knows, are stand-ins.")
	}
	return nil
}

// reportManifests is report, after the objects that were not followed.
func (a *app) reportManifests(request *manifests.Request, found findings.List, unfollowed []follow.Unfollowed) error {
	a.sources = report.NewSources(request.ReadFile)
	shortenFiles(found)
	if request.Follow {
		a.document.Unfollowed = unfollowed
	}
	if request.Follow && a.output != formatJSON {
		a.printStderr(a.stderrPalette.Unfollowed(unfollowed))
		found = report.FoldRepeats(found)
	}
	return a.report(found, "")
}

func (a *app) noteFollowable(count int) {
	if count > 0 {
		a.notef("What %s would have Flux, Argo CD or k3s apply was not read: add --follow.", text.Count(count, "object"))
	}
}

// followedCount reads like "212 objects from 9 units".
func followedCount(objects, units int) string {
	if units == 0 {
		return text.Count(objects, "object")
	}
	return text.Count(objects, "object") + " from " + text.Count(units, "unit")
}
