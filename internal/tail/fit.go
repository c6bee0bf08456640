package tail

import (
	"math"

	"gonum.org/v1/gonum/floats"
)

// At t = ln(size/least), a law has n·exp(−slope·(e^(bend·t) − 1)/bend) people over. With a bend
// of 0 that is Pareto's, with 1 it is exponential, and a log-normal tail lies between. Each is as
// likely as another before the counts are seen. A law may also end at any size, where all who
// would be beyond it are heaped.
var (
	slopes = [...]float64{0.03, 0.15, 0.4, 0.7, 1, 1.35, 1.8, 2.4, 3.3, 5, 9}
	bends  = [...]float64{0, 0.15, 0.4, 1, 3}
	levels = [...]float64{-1, 0, 1} // errors in the number of people, in units of its doubt
)

// misfit is the part of a count by which real data may differ from any of these laws.
const misfit = 0.05

// A law is one guess at the tail.
type law struct {
	people float64
	shape  []float64 // the part of them over each size, if the law does not end
	// likelihood is that of the counts, for each bin in which the law may end.
	likelihood []float64
}

// A fit is every law, set against a histogram.
type fit struct {
	laws     []law
	edges    []int
	logSizes []float64 // t, for each size
}

// fit takes the histogram to be a tail of about so many people.
func (h Histogram) fit(people float64) fit {
	f := fit{edges: h.Edges, logSizes: make([]float64, len(h.Sizes))}
	for i, size := range h.Sizes {
		f.logSizes[i] = math.Log(size / h.Sizes[0])
	}
	bins := len(h.People)
	emptyFrom := make([]float64, bins+1)
	for bin := bins - 1; bin >= 0; bin-- {
		emptyFrom[bin] = emptyFrom[bin+1] + h.logLikelihood(bin, 0)
	}
	doubt, best := min(misfit+3*h.Scale/people, 0.5), math.Inf(-1)
	for _, bend := range bends {
		for _, slope := range slopes {
			shape := shapeOf(f.logSizes, slope, bend)
			for _, level := range levels {
				l := law{people * math.Exp(level*doubt), shape, make([]float64, bins)}
				var before float64
				for bin := range bins { // in logarithms, until the best is known
					reach, pass := l.people*shape[h.Edges[bin]], l.people*shape[h.Edges[bin+1]]
					l.likelihood[bin] = before + h.logLikelihood(bin, reach) + emptyFrom[bin+1]
					before += h.logLikelihood(bin, reach-pass)
				}
				f.laws, best = append(f.laws, l), max(best, floats.Max(l.likelihood))
			}
		}
	}
	for _, l := range f.laws {
		for bin, logarithm := range l.likelihood {
			l.likelihood[bin] = math.Exp(logarithm - best)
		}
	}
	return f
}

func shapeOf(logSizes []float64, slope, bend float64) []float64 {
	const negligible = 40
	shape := make([]float64, len(logSizes))
	for i, t := range logSizes {
		if bend > 0 {
			t = math.Expm1(bend*t) / bend
		}
		if slope*t > negligible {
			break
		}
		shape[i] = math.Exp(-slope * t)
	}
	return shape
}

// logLikelihood is that of a bin's count under Laplace errors: the noise, the misfit, and the luck of the draw.
func (h Histogram) logLikelihood(bin int, people float64) float64 {
	scale := h.Scale + misfit*people + math.Sqrt(people)/2
	return -math.Abs(h.People[bin]-people)/scale - math.Log(scale)
}

// mean returns the people over each size by all laws, each weighed by its chance given
// the counts. Before those are seen, a law reaches t with the chance exp(−endRate·t).
func (f fit) mean(endRate float64) []float64 {
	last := len(f.logSizes) - 1
	endsAt, left := make([]float64, last+1), 1.0
	for i, t := range f.logSizes[:last] {
		endsAt[i] = left - math.Exp(-endRate*t)
		left -= endsAt[i]
	}
	endsAt[last] = left
	over, total := make([]float64, last+1), 0.0
	for _, l := range f.laws {
		var beyond float64 // the weight of the ends after the size at hand
		for bin := len(l.likelihood) - 1; bin >= 0; bin-- {
			for end := f.edges[bin+1]; end > f.edges[bin]; end-- {
				beyond += l.likelihood[bin] * endsAt[end]
				over[end-1] += beyond * l.people * l.shape[end-1]
			}
		}
		total += beyond
	}
	floats.Scale(1/total, over)
	return over
}
