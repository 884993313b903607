package directload_test

import (
	"os/exec"
	"strings"
	"testing"

	"github.com/directload/directload/internal/testkit"
)

const module = "github.com/directload/directload"

// layers ranks the packages, each with those beneath it. One may import its own
// family and lower layers. Internal packages that are not listed only carry the rule through.
var layers = map[string]int{
	"loaderr": 0, "table": 1, "pipeline": 1, "spill": 1, "partitionswap": 2, "sources": 3, "stages": 3, "sinks": 3, "": 4,
	"internal/sql": 5, "internal/query": 5, "internal/fileload": 5, "internal/server": 5, "distributed": 5, "cmd": 6, "bench": 6, "examples": 6,
}

func familyOf(path string) (family string, ranked bool) {
	path, ranked = strings.CutPrefix(path+"/", module+"/")
	for family := range layers {
		if ranked && (path == family || strings.HasPrefix(path, family+"/")) {
			return family, true
		}
	}
	return "", false
}

func TestImportsPointOneWay(t *testing.T) {
	out, err := exec.CommandContext(t.Context(), "go", "list", "-f", `{{.ImportPath}} {{join .Deps " "}}`, "./...").Output()
	testkit.Check(t, err)
	checked := 0
	for line := range strings.Lines(string(out)) {
		paths := strings.Fields(line)
		family, ranked := familyOf(paths[0])
		for _, dependency := range paths[1:] {
			if other, ok := familyOf(dependency); ranked && ok && other != family {
				if checked++; layers[other] > layers[family] || layers[other] == layers[family] && layers[family] < 5 {
					t.Errorf("%s depends on %s", paths[0], dependency)
				}
			}
			for _, heavy := range []string{"aws-sdk-go", "temporal", "participle", "otel/sdk"} {
				if paths[0] == module && strings.Contains(dependency, heavy) {
					t.Errorf("a first load would link %s", dependency)
				}
			}
		}
	}
	if checked < 20 {
		t.Errorf("only %d dependencies were checked", checked)
	}
}
