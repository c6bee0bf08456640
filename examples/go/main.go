// Command go publishes six counts by age and sex, and asks the release a question.
package main

import (
	"context"
	"fmt"
	"log"

	"github.com/dphist/dphist"
	"github.com/dphist/dphist/budget"
	"github.com/dphist/dphist/domain"
)

func must[T any](value T, err error) T {
	if err != nil {
		log.Fatal(err)
	}
	return value
}

func main() {
	age := must(domain.ParseAxis("age=0:90:30"))
	sex := must(domain.ParseAxis("sex=Female,Male"))
	axes := must(domain.New(age, sex))
	counts := []int64{510, 530, 620, 600, 340, 270} // the last axis changes fastest

	epsilon := must(budget.ParseEpsilon("1"))
	release := must(dphist.Publish(context.Background(), counts, epsilon, nil, dphist.Over(axes)))
	answer := must(release.Query("age >= 30 and sex = Female"))
	fmt.Printf("%.0f women of 30 and over (from %.0f to %.0f)\n", answer.Count, answer.Low, answer.High)
}
