package job

import (
	"fmt"
	"strings"

	"github.com/dphist/dphist/budget"
)

// Afford returns what a charge would leave in the job's ledger, and spends
// nothing. Call it before any data is read. With no ledger it does nothing.
func (j *Job) Afford(c budget.Charge) (left budget.Amount, err error) {
	if j.Ledger == "" {
		return left, nil
	}
	return budget.Ledger(j.Ledger).Check(c)
}

// Pay charges the job's ledger, and returns what is left. Nothing of the release
// may be shown or stored before it succeeds. With no ledger it does nothing.
func (j *Job) Pay(c budget.Charge) (left budget.Amount, err error) {
	if j.Ledger == "" {
		return left, nil
	}
	const named = 3
	if n := len(j.Inputs); n > named {
		c.What += fmt.Sprintf(", from %s and %d more", strings.Join(j.Inputs[:named], ", "), n-named)
	} else if n > 0 {
		c.What += ", from " + strings.Join(j.Inputs, ", ")
	}
	if j.Where != "" {
		c.What += fmt.Sprintf(", where %.200s", j.Where)
	}
	return budget.Ledger(j.Ledger).Charge(c)
}
