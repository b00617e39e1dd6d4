package literal

import "testing"

func TestTextCannotLeaveItsPlace(t *testing.T) {
	for _, c := range []struct{ got, want string }{
		{Line("a\x1b[2J\nb\u202e 昇腾"), `a\x1b[2J\nb\u202e 昇腾`},
		{Code("@team <b>"), "`@team <b>`"},
		{Code("`a``b"), "``` `a``b ```"},
		{Code(""), "`\"\"`"},
		{Block("diff", "```\n# title\n"), "````diff\n```\n# title\n````\n"},
		{Row(Code("a|b"), "c"), "| `a\\|b` | c |\n"},
	} {
		if c.got != c.want {
			t.Errorf("got %q, want %q", c.got, c.want)
		}
	}
}
