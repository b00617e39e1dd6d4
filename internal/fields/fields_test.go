package fields

import (
	"reflect"
	"testing"

	"github.com/google/go-cmp/cmp"
	"k8s.io/apimachinery/pkg/util/validation/field"
)

type Shared struct {
	Port int `json:"port,omitempty" required:"" default:"80" min:"0"`
}

type section struct {
	Hidden   string `json:"-"`
	Shared   `json:",inline"`
	Children []Shared `json:"children"`
	Set      *Shared  `json:"set"`
	Unset    *Shared  `json:"unset"`
	Skipped  Shared   `json:"skipped"`
}

func TestAnInlineFieldIsFoundInItsOwnerWithItsRules(t *testing.T) {
	port, found := Find(reflect.TypeFor[section](), "PORT")
	if !found {
		t.Fatal("the field is not found")
	}
	if got := reflect.ValueOf(section{Shared: Shared{8}}).FieldByIndex(port.Index).Int(); got != 8 {
		t.Errorf("the index leads to %d", got)
	}
	if !port.Required || port.Default != "80" || *port.Min != 0 || port.Max != nil {
		t.Errorf("the rules are %+v", port)
	}
}

func TestWalkGivesEachValueItsPathAndStopsWhereItIsTold(t *testing.T) {
	got := map[string]int64{}
	value := section{Shared: Shared{1}, Children: []Shared{{2}, {3}}, Set: &Shared{4}}
	Walk(reflect.ValueOf(value), field.NewPath("spec"), func(n Node) bool {
		if n.Value.CanInt() {
			got[n.Path().String()] = n.Value.Int()
		}
		return n.Key != "skipped"
	})
	want := map[string]int64{"spec.port": 1, "spec.children[0].port": 2, "spec.children[1].port": 3, "spec.set.port": 4}
	if diff := cmp.Diff(want, got); diff != "" {
		t.Error(diff)
	}
}
