package cli

import (
	"errors"

	"github.com/spf13/cobra"

	"sluice.dev/sluice/internal/publish"
)

func (a *app) addShardFlag(cmd *cobra.Command) {
	cmd.Flags().Var(&a.shard, "shard", "take only part I of N of the environments")
}

// refuseEmpty stops an unset shell variable from silently meaning the default. It skips a flag that cmd lacks.
func refuseEmpty(cmd *cobra.Command, flags ...string) error {
	for _, name := range flags {
		if flag := cmd.Flag(name); flag != nil && flag.Changed && flag.Value.String() == "" {
			return errors.New("--" + name + " is empty")
		}
	}
	return nil
}

func addRegistryFlags(cmd *cobra.Command, access *publish.Access) {
	cmd.Flags().StringVar(&access.CAFile, "ca-file", "", "also trust the certificate authorities in this PEM `file` for registries")
	cmd.Flags().BoolVar(&access.PlainHTTP, "plain-http", false, "allow HTTP without TLS to registries beyond this machine")
}

// readAccess reads the certificates and keys that cmd's flags name.
func readAccess(cmd *cobra.Command, access publish.Access) (publish.Options, error) {
	if err := refuseEmpty(cmd, "ca-file", "key", "git-signing-key"); err != nil {
		return publish.Options{}, err
	}
	return access.Options()
}

// flagText returns a flag's value, which is empty if cmd lacks the flag.
func flagText(cmd *cobra.Command, name string) string {
	if flag := cmd.Flag(name); flag != nil {
		return flag.Value.String()
	}
	return ""
}

// flagTexts is flagText for a flag that can be repeated.
func flagTexts(cmd *cobra.Command, name string) []string {
	values, _ := cmd.Flags().GetStringArray(name) // It fails only if cmd lacks the flag.
	return values
}
