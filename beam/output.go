package dpbeam

import (
	"context"
	"io"
	"slices"

	"github.com/dphist/dphist/internal/result"
	"github.com/dphist/dphist/internal/usage"
	"github.com/dphist/dphist/job"
	"github.com/dphist/dphist/release"
)

// delivery says how the release gets to path, and finds what would keep it from there.
//
// A store cannot hold an object unseen until it is paid for. So no byte is sent before the
// charge, and if sending then fails, the job keeps the release beside its ledger.
func (t *Task) delivery(ctx context.Context, path string) (d job.Delivery, err error) {
	if !usage.IsURL(path) {
		return job.Delivery{File: path}, nil
	}
	format, err := release.FormatOf(path)
	if err == nil {
		err = format.Check(t.planned.Manifest())
	}
	if err != nil {
		return d, usage.Mark(err)
	}
	if slices.ContainsFunc(t.files, func(v version) bool { return v.Path == path }) {
		return d, usage.Errorf("%s is an input, and would be lost: write to another file", path)
	}
	p, err := locate(path)
	if err != nil {
		return d, err
	}
	save := p.create
	if t.job.Force {
		save = p.replace
	}
	d.CanShow = func() error { return checkOutput(ctx, p, t.job.Force) }
	d.Show = func(ctx context.Context, r result.Result) error {
		return save(ctx, func(w io.Writer) error { return format.Write(ctx, w, r) })
	}
	return d, d.CanShow()
}

func checkOutput(ctx context.Context, p place, force bool) error {
	taken := false
	if err := p.list(ctx, func(object place, _ int64) { taken = taken || object.key == p.key }); err != nil {
		return err
	}
	if taken && !force {
		return usage.Errorf("%v exists, and may be a release that was paid for: write to another file, or give --force to replace it", p)
	}
	return p.probe(ctx)
}
