package bound

// A rowLog keeps every row, in blocks that never move. An entry is a person's number and
// one row; or the complement of the number, a length in words, and two or more rows. A
// person's [lengthField] has how many words their rows take.
type rowLog struct{ format }

// A shardLog is one shard's part of a [rowLog].
type shardLog struct {
	blocks [][]int32
	rows   uint64
}

// blockRows is how many entries of one row fill a block.
const blockRows = 1024

func (k rowLog) add(s *shard, q *queue) {
	log, words := &s.log, q.words
	if len(log.blocks) == 0 {
		log.blocks = append(log.blocks, k.newBlock())
	}
	block := log.blocks[len(log.blocks)-1]
	for i, p := range q.people {
		own, number := words[:int(q.lengths[i])*k.stride], int32(q.numbers[i])
		words = words[len(own):]
		p.units = plus(p.units, k.units(own))
		setWide(p.few[lengthField:], wide(p.few[lengthField:])+int64(len(own)))
		if len(own) == 1 && cap(block)-len(block) >= 2 {
			block = append(block, number, own[0])
		} else {
			block = k.appendRun(log, block, number, own)
		}
	}
	log.blocks[len(log.blocks)-1] = block
	log.rows += uint64(k.length(q.words))
}

func (k rowLog) newBlock() []int32 { return make([]int32, 0, blockRows*(1+k.stride)) }

// appendRun adds rows to the last block, and to new ones as it fills. It returns the last.
func (k rowLog) appendRun(log *shardLog, block []int32, number int32, rows []int32) []int32 {
	for len(rows) > 0 {
		room, n := cap(block)-len(block), len(rows)
		if n+2 > room {
			n = max((room-2)/k.stride, 1) * k.stride
		}
		switch {
		case room <= k.stride:
			log.blocks[len(log.blocks)-1], block = block, k.newBlock()
			log.blocks = append(log.blocks, block)
			continue
		case n == k.stride:
			block = append(block, number)
		default:
			block = append(block, ^number, int32(n))
		}
		block, rows = appendFew(block, rows[:n]), rows[n:]
	}
	return block
}

// gathered has a shard's rows, sorted by person. Those of person n are from ends[n] to ends[n+1].
type gathered struct {
	words []int32
	ends  []int
}

// gather is a counting sort, which reads the log in order, and so seldom waits for memory.
func (k rowLog) gather(g *gathered, s *shard) {
	g.words, g.ends = resize(g.words, int(s.log.rows)*k.stride), resize(g.ends, s.index.Len()+1)
	words, next := g.words, g.ends[1:]
	start := 0
	for number := range next {
		next[number] = start
		start += int(wide(s.person(uint32(number)).few[lengthField:]))
	}
	for _, block := range s.log.blocks {
		for len(block) > 0 {
			number, rows, rest := k.firstEntry(block)
			at := next[number]
			next[number], block = at+len(rows), rest
			if len(rows) == 1 {
				words[at] = rows[0] // which needs no call
			} else {
				copy(words[at:], rows)
			}
		}
	}
}

func (k rowLog) firstEntry(block []int32) (number int32, rows, rest []int32) {
	if number = block[0]; number >= 0 {
		return number, block[1 : 1+k.stride], block[1+k.stride:]
	}
	return ^number, block[2 : 2+block[1]], block[2+block[1]:]
}

func (k rowLog) fill(r *record, _ *shard, _ *person) {
	r.rows = r.gathered.words[r.gathered.ends[r.number]:r.gathered.ends[r.number+1]]
}
