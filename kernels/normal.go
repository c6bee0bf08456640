package kernels

import "github.com/dphist/dphist/kernels/generic"

// NormalCells is the block of cells that [AddNormal] works on.
type NormalCells = generic.NormalCells

// A NormalPart is the part of a mixture that [AddNormal] adds.
type NormalPart = generic.NormalPart
