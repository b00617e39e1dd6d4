package survey

import (
	_ "embed"
	"fmt"
	"strings"

	"sigs.k8s.io/yaml"

	"github.com/npu-render/npu-render/cmd/internal/literal"
)

//go:generate go run ./generate

// PagePath is where Page belongs, from this package's directory.
const PagePath = "../../../../docs/assumptions.md"

//go:embed assumptions.yaml
var assumptionsFile []byte

// assumptions is the one list from which both the manual's page and the survey's table are made. Its texts are Markdown.
type assumptions struct {
	Introduction string    `json:"introduction"`
	Sections     []section `json:"sections"`
}

type section struct {
	Title string       `json:"title"`
	Rows  []assumption `json:"rows"`
}

type assumption struct {
	ID    string `json:"id"`
	Claim string `json:"claim"`
	// Command settles by hand an assumption that has no check.
	Command string `json:"command"`
	// When says what the node needs for the check to settle it.
	When    string `json:"when"`
	IfWrong string `json:"ifWrong"`
}

func load() (all assumptions) {
	if err := yaml.UnmarshalStrict(assumptionsFile, &all); err != nil {
		panic(err) // The file is part of the program, and every test reads it.
	}
	return all
}

// Page is the manual's page of assumptions.
func Page() string {
	all := load()
	var page strings.Builder
	page.WriteString("<!-- Generated from cmd/npu-setup/internal/survey/assumptions.yaml. Edit that, then run `make generate`. -->\n\n")
	page.WriteString(all.Introduction)
	for _, section := range all.Sections {
		fmt.Fprintf(&page, "\n## %s\n\n%s", section.Title, literal.Header("Id", "Assumption", "Settled by", "If it is wrong"))
		for _, row := range section.Rows {
			how := row.Command
			if checks[row.ID] != nil {
				how = strings.TrimSuffix("`survey`, "+row.When, ", ")
			}
			page.WriteString(literal.Row(row.ID, row.Claim, how, row.IfWrong))
		}
	}
	return page.String()
}
