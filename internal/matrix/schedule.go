package matrix

// A schedule puts each operation in the first stage after all those that it must follow:
// the last to write a row that it reads or writes, and the readers of a row that it writes.
type schedule struct{ operations []*operation }

// A history is the last operation to write a row, and those that have read it since.
type history struct {
	writer  *operation
	readers []*operation
}

// An operation is a product, an update, or else a sum.
type operation struct {
	stage int
	// open says that this is a sum which nothing follows yet. So it may still move to
	// a later stage, and take more terms. That makes one sum of many additions to a row.
	open    bool
	product *Product
	update  *Update
	sum     Sum
	terms   []Term
}

func (s *schedule) add(o *operation) *operation {
	s.operations = append(s.operations, o)
	return o
}

// follow puts o after an earlier operation, which may be nil.
func (o *operation) follow(earlier *operation) {
	if earlier != nil && earlier != o {
		earlier.open = false
		o.stage = max(o.stage, earlier.stage+1)
	}
}

func (o *operation) reads(rows []history) {
	for i := range rows {
		o.follow(rows[i].writer)
		rows[i].readers = append(rows[i].readers, o)
	}
}

func (o *operation) writes(rows []history) {
	for i, row := range rows {
		o.follow(row.writer)
		for _, reader := range row.readers {
			o.follow(reader)
		}
		rows[i] = history{o, row.readers[:0]}
	}
}

// stages returns the program, and appends the terms of its sums.
func (s *schedule) stages(terms *[]Term) (stages []Stage) {
	for _, o := range s.operations {
		for len(stages) <= o.stage {
			stages = append(stages, Stage{})
		}
		stage := &stages[o.stage]
		switch {
		case o.product != nil:
			stage.Products = append(stage.Products, *o.product)
		case o.update != nil:
			stage.Updates = append(stage.Updates, *o.update)
		default:
			o.sum.First = int32(len(*terms))
			*terms = append(*terms, o.terms...)
			o.sum.Stop = int32(len(*terms))
			stage.Sums = append(stage.Sums, o.sum)
		}
	}
	return stages
}
