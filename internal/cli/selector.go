package cli

import (
	"errors"
	"fmt"
	"maps"
	"slices"
	"strings"

	"github.com/spf13/cobra"

	"sluice.dev/sluice/internal/text"
)

// addSelectorFlags gives -l to every command whose usage names ENV, and to list.
func (a *app) addSelectorFlags(cmd *cobra.Command) {
	for _, below := range cmd.Commands() {
		a.addSelectorFlags(below)
	}
	if !strings.Contains(cmd.Use, "ENV") && cmd.Name() != "list" {
		return
	}
	cmd.Flags().VarP(&a.selector, "selector", "l", "take the environments whose labels match, as in tier=prod")
	cobra.CheckErr(cmd.RegisterFlagCompletionFunc("selector", a.completeLabels))
	run := cmd.RunE
	cmd.RunE = func(cmd *cobra.Command, args []string) error {
		args, err := a.applySelector(cmd, args)
		if err != nil {
			return err
		}
		return run(cmd, args)
	}
}

// applySelector puts the environment that -l selects before the arguments of a command that takes only one.
// The other commands select when they open their fleet.
func (a *app) applySelector(cmd *cobra.Command, args []string) ([]string, error) {
	takesMany := strings.Contains(cmd.Use, "ENV...") || cmd.Name() == "list"
	switch {
	case !a.selector.IsSet():
		return args, nil
	case cmd.Flags().Changed("filename"):
		return nil, errors.New("-l selects environments, so it cannot go with -f")
	case takesMany && !cmd.Flags().Changed("from"):
		return args, nil
	}
	f, err := a.openFleet(cmd.Context(), nil)
	if err != nil {
		return nil, err
	}
	if len(f.Names) != 1 {
		return nil, fmt.Errorf("%s takes one environment here, and -l %s selects %s", cmd.Name(), a.selector, text.Names(f.Names))
	}
	return slices.Concat(f.Names, args), nil
}

func (a *app) completeLabels(cmd *cobra.Command, _ []string, _ string) ([]string, cobra.ShellCompDirective) {
	var pairs []string
	if f, err := a.openFleet(cmd.Context(), nil); err == nil {
		environments, _, _ := f.List(cmd.Context()) // Those that are sound still complete.
		for _, env := range environments {
			pairs = append(pairs, labelPairs(env.Labels)...)
		}
	}
	return slices.Compact(slices.Sorted(slices.Values(pairs))), cobra.ShellCompDirectiveNoFileComp
}

// labelPairs returns KEY=VALUE for each label, sorted.
func labelPairs(labels map[string]string) []string {
	var pairs []string
	for _, key := range slices.Sorted(maps.Keys(labels)) {
		pairs = append(pairs, key+"="+labels[key])
	}
	return pairs
}
