package main

import (
	"context"
	"errors"
	"io"
	"math"
	"strings"

	"github.com/dphist/dphist"
	"github.com/dphist/dphist/job"
	"github.com/dphist/dphist/marginal"
	"github.com/dphist/dphist/release"
)

// query answers from a release file of either kind.
func (c *console) query(ctx context.Context, path string, q question) error {
	f, err := release.OpenMarginals(path)
	if errors.Is(err, release.ErrOtherKind) {
		return c.queryHistogram(ctx, path, q)
	}
	if err != nil {
		return err
	}
	defer f.Close()
	c.warnIfInsecure(f.Insecure)
	c.noteDisagreement(f.Release)
	err = c.queryMarginals(ctx, f.Release, q)
	if errors.Is(err, marginal.ErrQuery) || errors.Is(err, release.ErrNoArray) {
		return job.Usage(err)
	}
	return err
}

func (c *console) queryMarginals(ctx context.Context, r *marginal.Release, q question) (err error) {
	const modelBased = "%s is model-based, and has no interval: no table of the release holds all of its attributes"
	switch {
	case q.buckets:
		return job.Usagef("marginal tables have no buckets")
	case q.table != nil:
		t, err := r.Table(ctx, q.table...)
		if err != nil {
			return err
		}
		if t.Intervals == nil {
			c.note(modelBased, "the table "+strings.Join(q.table, ","))
		}
		return c.deliverTable(ctx, q, t, dphist.Manifest{Method: r.Method, Budget: r.Budget, Unit: r.Unit, Insecure: r.Insecure})
	case q.picture.given:
		return job.Usagef("--plot draws one table: name it with --table")
	case len(q.expressions) == 0 && q.output == "":
		return c.showMarginals(ctx, r)
	case len(q.expressions) == 0:
		return writeOutput(ctx, q.output, func(ctx context.Context, w io.Writer) error { return q.format.WriteMarginals(ctx, w, r) })
	}
	answers, err := answerAll(ctx, q.expressions, func(expression string) (dphist.Answer, error) { return r.Query(ctx, expression) })
	if err != nil {
		return err
	}
	var modelled []string
	for i, a := range answers {
		if math.IsNaN(a.Low) {
			modelled = append(modelled, "the answer to '"+q.expressions[i]+"'")
		}
	}
	if len(modelled) > 5 {
		modelled = []string{"each answer with an empty low and high"}
	}
	for _, which := range modelled {
		c.note(modelBased, which)
	}
	return c.deliverListing(ctx, q, release.Answers(q.expressions, answers))
}
