package values

import (
	"math/rand/v2"
	"strings"
	"testing"

	"github.com/stretchr/testify/require"
	"k8s.io/apimachinery/pkg/util/validation"
)

func TestFormatsAgreeWithKubernetes(t *testing.T) {
	references := map[*format]func(string) []string{
		dnsLabel:        validation.IsDNS1123Label,
		dns1035Label:    validation.IsDNS1035Label,
		dnsSubdomain:    validation.IsDNS1123Subdomain,
		qualifiedName:   validation.IsQualifiedName,
		labelValue:      validation.IsValidLabelValue,
		portName:        validation.IsValidPortName,
		configKey:       validation.IsConfigMapKey,
		httpHeader:      validation.IsHTTPHeaderName,
		strictVariable:  validation.IsEnvVarName,
		relaxedVariable: validation.IsRelaxedEnvVarName,
	}
	pieces := []string{"a", "z", "Z", "0", "9", "-", ".", "_", "/", "=", " ", "é", "\n", strings.Repeat("a", 14), strings.Repeat("a", 62), strings.Repeat("a", 252)}
	random := rand.New(rand.NewPCG(1, 2))
	for range 5000 {
		var text strings.Builder
		for range random.IntN(6) {
			text.WriteString(pieces[random.IntN(len(pieces))])
		}
		for f, problems := range references {
			require.Equal(t, len(problems(text.String())) == 0, f.allows(text.String()), "%q as %s", text.String(), f.what)
		}
	}
}
