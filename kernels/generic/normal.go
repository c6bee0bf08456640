package generic

import "math"

// NormalBlock is the number of cells in [NormalCells].
const NormalBlock = 256

// NormalCells holds what [AddNormal] reads of some cells, and the sums that it adds to.
type NormalCells struct {
	// Size and Variance set a cell's prior variance, and Surprise is its noisy value less its prior mean.
	Size, Variance, Surprise [NormalBlock]float64
	// Each is a sum over parts of the weighted density, times 1, the gain, its square, or the posterior variance.
	Total, Gain, SquaredGain, Spread [NormalBlock]float64
}

// A NormalPart is one of a mixture of normal priors, seen through normal noise. A cell's prior
// variance is its own, and Fixed + Linear·size + Quadratic·size² more.
type NormalPart struct{ Weight, Noise, Fixed, Linear, Quadratic float64 }

// AddNormal adds a part to the sums of the first n cells, where 8 divides n. Densities lack their
// constant factor, have about nine digits where they matter, and take no exponent below −100.
func AddNormal(c *NormalCells, n int, p *NormalPart) {
	for i, size := range c.Size[:n] {
		prior := float64((float64(p.Quadratic*size)+p.Linear)*size) + p.Fixed + c.Variance[i]
		precision := 1 / (prior + p.Noise)
		exponent := c.Surprise[i] * c.Surprise[i] * precision * -0.5
		density := float64(shortExp(max(exponent, -100)) * math.Sqrt(precision) * p.Weight)
		gain := prior * precision
		gained := float64(density * gain)
		c.Total[i] += density
		c.Gain[i] += gained
		c.SquaredGain[i] += float64(gained * gain)
		c.Spread[i] += float64(gained * p.Noise)
	}
}
