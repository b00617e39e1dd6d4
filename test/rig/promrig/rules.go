package promrig

import (
	"context"
	"errors"
	"fmt"
	"regexp"
	"slices"
	"strings"
)

type loadedRule struct{ Name, Query, Health, LastError string }

func (p *Prometheus) rules(ctx context.Context) (rules []loadedRule, err error) {
	var data struct {
		Groups []struct{ Rules []loadedRule }
	}
	if err := ask(ctx, p, "rules", &data); err != nil {
		return nil, err
	}
	for _, group := range data.Groups {
		rules = append(rules, group.Rules...)
	}
	if len(rules) == 0 {
		return nil, errors.New("no rules are loaded")
	}
	return rules, nil
}

// ruleErrors fails unless every rule has been evaluated, without an error.
func (p *Prometheus) ruleErrors(ctx context.Context) error {
	rules, err := p.rules(ctx)
	for _, rule := range rules {
		if rule.Health != "ok" {
			err = errors.Join(err, fmt.Errorf("the health of %s is %s: %s", rule.Name, rule.Health, rule.LastError))
		}
	}
	return err
}

// AlertsAre fails unless just these alerts are pending or firing, each given as its name, node and card, and every rule is evaluated.
func (p *Prometheus) AlertsAre(ctx context.Context, want ...string) error {
	samples, err := p.Query(ctx, "ALERTS")
	var got []string
	for _, sample := range samples {
		got = append(got, strings.TrimSpace(sample.name("{{alertname}} {{node}} {{id}}")))
	}
	slices.Sort(got)
	if !slices.Equal(got, want) {
		err = errors.Join(err, fmt.Errorf("the alerts are %q, want %q", got, want))
	}
	return errors.Join(err, p.ruleErrors(ctx))
}

var metricName = regexp.MustCompile(`\b(npu|machine)_\w+`)

// RulesHaveSeries fails for each metric that a rule reads and no pod serves. Such a rule could never fire.
func (p *Prometheus) RulesHaveSeries(ctx context.Context) error {
	rules, err := p.rules(ctx)
	for _, rule := range rules {
		for _, metric := range metricName.FindAllString(rule.Query, -1) {
			if samples, failure := p.Query(ctx, metric); len(samples) == 0 {
				err = errors.Join(err, failure, fmt.Errorf("%s reads %s, which has no series", rule.Name, metric))
			}
		}
	}
	return err
}
