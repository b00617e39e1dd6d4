package report

import (
	"net/url"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"github.com/npu-render/npu-render/fn/policy"
	"github.com/npu-render/npu-render/fn/version"
)

const sarifSchema = "https://docs.oasis-open.org/sarif/sarif/v2.1.0/errata01/os/schemas/sarif-schema-2.1.0.json"

// The part of SARIF 2.1.0 that code hosts need to annotate a pull request.
type (
	sarifLog struct {
		Schema  string     `json:"$schema"`
		Version string     `json:"version"`
		Runs    []sarifRun `json:"runs"`
	}
	sarifRun struct {
		Tool struct {
			Driver sarifDriver `json:"driver"`
		} `json:"tool"`
		ColumnKind string        `json:"columnKind"`
		Results    []sarifResult `json:"results"`
	}
	sarifDriver struct {
		Name    string      `json:"name"`
		Version string      `json:"version"`
		Rules   []sarifRule `json:"rules"`
	}
	sarifRule struct {
		ID                   policy.Code `json:"id"`
		ShortDescription     sarifText   `json:"shortDescription"`
		FullDescription      sarifText   `json:"fullDescription"`
		Help                 sarifText   `json:"help"`
		DefaultConfiguration struct {
			Level string `json:"level"`
		} `json:"defaultConfiguration"`
	}
	sarifText struct {
		Text string `json:"text"`
	}
	sarifResult struct {
		RuleID    policy.Code     `json:"ruleId"`
		RuleIndex int             `json:"ruleIndex"`
		Level     string          `json:"level"`
		Message   sarifText       `json:"message"`
		Locations []sarifLocation `json:"locations,omitempty"`
	}
	sarifLocation struct {
		PhysicalLocation struct {
			ArtifactLocation struct {
				URI string `json:"uri"`
			} `json:"artifactLocation"`
			Region struct {
				StartLine   int `json:"startLine"`
				StartColumn int `json:"startColumn,omitempty"`
			} `json:"region"`
		} `json:"physicalLocation"`
	}
)

func sarif(findings policy.Findings) sarifLog {
	run := sarifRun{ColumnKind: "unicodeCodePoints", Results: []sarifResult{}}
	run.Tool.Driver = sarifDriver{Name: "npu-render", Version: version.String()}
	codes := policy.Codes()
	for _, code := range codes {
		rule := sarifRule{ID: code.Code, ShortDescription: plain(code.Summary), FullDescription: plain(code.Summary), Help: plain(code.Fix)}
		rule.DefaultConfiguration.Level = level(code.Severity)
		run.Tool.Driver.Rules = append(run.Tool.Driver.Rules, rule)
	}
	for _, f := range findings {
		result := sarifResult{
			RuleID:    f.Code,
			RuleIndex: slices.IndexFunc(codes, func(code policy.CodeInfo) bool { return code.Code == f.Code }),
			Level:     level(f.Severity),
			Message:   plain(f.Statement() + ". " + f.Fix),
		}
		if f.File != "" {
			var at sarifLocation
			at.PhysicalLocation.ArtifactLocation.URI = fileURI(f.File)
			// An annotation needs a line, so a finding on the whole file goes on the first.
			at.PhysicalLocation.Region.StartLine = max(f.Line, 1)
			at.PhysicalLocation.Region.StartColumn = f.Column
			result.Locations = []sarifLocation{at}
		}
		run.Results = append(run.Results, result)
	}
	return sarifLog{Schema: sarifSchema, Version: "2.1.0", Runs: []sarifRun{run}}
}

// plain keeps SARIF's placeholders, {0}, and links, [text](target), from forming.
func plain(text string) sarifText {
	return sarifText{strings.NewReplacer("{", "{{", "}", "}}", "](", "] (").Replace(text)}
}

func level(severity policy.Severity) string {
	if severity == policy.Info {
		return "note"
	}
	return string(severity)
}

// fileURI is relative to the working directory where it can be, because code
// hosts look a file up from the repository's root.
func fileURI(file string) string {
	if dir, err := os.Getwd(); err == nil {
		if inside, err := filepath.Rel(dir, file); err == nil && filepath.IsLocal(inside) {
			file = inside
		}
	}
	uri := url.URL{Path: filepath.ToSlash(filepath.Clean(file))}
	if filepath.IsAbs(file) {
		uri.Scheme, uri.Path = "file", "/"+strings.TrimPrefix(uri.Path, "/")
	}
	return uri.String()
}
