package budget_test

import (
	"errors"
	"fmt"
	"math/big"
	"os"
	"path/filepath"

	"github.com/dphist/dphist/budget"
)

func ExampleBudget_AsRho() {
	b, _ := budget.Parse("1", "1e-6", "")
	rho, _ := b.AsRho()
	fmt.Println(b, "allows ρ =", rho.FloatString(5))
	// Output: ε = 1, δ = 1e-06 allows ρ = 0.02436
}

func ExampleLedger() {
	folder, _ := os.MkdirTemp("", "example")
	defer os.RemoveAll(folder)
	ledger := budget.Ledger(filepath.Join(folder, "visits.ledger"))
	total, _ := budget.ParseEpsilon("1")
	if err := ledger.Init(total, ""); err != nil {
		panic(err)
	}
	part, _ := budget.ParseEpsilon("0.6")
	left, _ := ledger.Charge(budget.Charge{Budget: part, What: "visits by age"})
	_, err := ledger.Charge(budget.Charge{Budget: part, What: "visits by clinic"})
	fmt.Println(left, errors.Is(err, budget.ErrRefused))
	// Output: ε = 0.4 true
}

// Amounts are exact, so ten shares of 0.1 are 1 and no more.
func ExampleFromEpsilon() {
	b, _ := budget.FromEpsilon(0.1)
	fmt.Println(b.Epsilon(), budget.Format(new(big.Rat).Mul(b.Epsilon(), big.NewRat(10, 1))))
	// Output: 1/10 1
}

func ExampleBudget_AtDelta() {
	rho, _ := budget.ParseRho("0.02")
	fmt.Println(rho.AtDelta("1e-6"))
	// Output: ε = 0.8999362, δ = 1e-06 <nil>
}

func ExampleLedger_Read() {
	folder, _ := os.MkdirTemp("", "example")
	defer os.RemoveAll(folder)
	ledger := budget.Ledger(filepath.Join(folder, "visits.ledger"))
	total, _ := budget.ParseEpsilon("1")
	if err := ledger.Init(total, "patient"); err != nil {
		panic(err)
	}
	part, _ := budget.ParseEpsilon("1/3")
	if _, err := ledger.Charge(budget.Charge{Budget: part, User: "patient", What: "visits by age"}); err != nil {
		panic(err)
	}

	statement, _ := ledger.Read()
	fmt.Println("protects", budget.UnitName(statement.User))
	for _, entry := range statement.Entries {
		fmt.Println(entry.What, "cost", entry.Cost)
	}
	fmt.Println(statement.Left(), "is left")
	// Output:
	// protects a person by the column "patient"
	// visits by age cost ε = 1/3
	// ε = 2/3 is left
}
