package noise

import (
	"crypto/aes"
	"crypto/rand"
	"crypto/sha256"
	"encoding/binary"
	"math/bits"
	"slices"

	"github.com/dphist/dphist/kernels"
)

// UserKeys tells people apart, and gives each of them random numbers that no
// other person's presence can change. Its secrets are its own, even under a seed, so
// it shares no bit with any [Source]. It is safe for concurrent use.
type UserKeys struct {
	cipher  *kernels.Cipher
	a, b    [2 + hashedBytes/8]uint128  // the multipliers of each half of a name's key
	starts  [1 + hashedBytes][2]uint128 // of each half, by the name's length
	numbers uint128
}

// hashedBytes is the longest name that is hashed directly.
const hashedBytes = 64

// NewUserKeys returns UserKeys with fresh secrets or, for tests, those of a seed.
func NewUserKeys(insecureSeed *uint64) *UserKeys {
	var master [32]byte
	if insecureSeed == nil {
		rand.Read(master[:]) //nolint:errcheck // it never returns an error
	} else {
		master = sha256.Sum256(binary.BigEndian.AppendUint64([]byte("dphist insecure users"), *insecureSeed))
	}
	derive := func(i int) []byte {
		key := sha256.Sum256(append(master[:], byte(i)))
		return key[:]
	}
	u := new(UserKeys)
	u.cipher = kernels.NewCipher((*[32]byte)(derive(len(u.a))))
	key, word := derive(len(u.a)+1), binary.LittleEndian.Uint64
	u.numbers = uint128{word(key), word(key[8:])}
	for i := range u.a {
		key = derive(i)
		u.a[i], u.b[i] = uint128{word(key), word(key[8:])}, uint128{word(key[16:]), word(key[24:])}
	}
	for length := range u.starts {
		u.starts[length] = u.start(length)
	}
	return u
}

// start returns the terms of each half of a name's key that depend only on its length.
func (u *UserKeys) start(length int) [2]uint128 {
	return [2]uint128{u.a[0].plus(u.a[1], 1+uint64(length)), u.b[0].plus(u.b[1], 1+uint64(length))}
}

// A UserKey stands for a person. Two different people share one with probability at
// most 2⁻¹²⁸, whatever their ids: each half of a name's is the top of k₀ + Σ kᵢ·wordᵢ modulo 2¹²⁸,
// which is strongly universal (Dietzfelbinger 1996).
type UserKey struct{ A, B uint64 }

// A uint128 is a number modulo 2¹²⁸.
type uint128 struct{ hi, lo uint64 }

func (s uint128) plus(k uint128, word uint64) uint128 {
	hi, lo := bits.Mul64(k.lo, word)
	lo, carry := bits.Add64(lo, s.lo, 0)
	return uint128{s.hi + hi + k.hi*word + carry, lo}
}

// scramble is one to one, and spreads consecutive numbers over a hash table.
func scramble(x uint64) uint64 {
	x = (x ^ x>>32) * 0x9e3779b97f4a7c15
	return x ^ x>>32
}

// ForNumbers sets dst to the keys of the people with these numbers. A number fits in half a
// key, so that is a secret permutation of it, and no two are alike.
func (u *UserKeys) ForNumbers(dst []UserKey, numbers []int64) {
	dst = dst[:len(numbers)]
	offset, odd := u.numbers.lo, u.numbers.hi|1
	for i, n := range numbers {
		b := scramble((uint64(n) + offset) * odd)
		dst[i] = UserKey{b, b}
	}
}

// ForName returns the key of the person with this name.
func (u *UserKeys) ForName(name []byte) UserKey {
	if len(name) > hashedBytes {
		digest := sha256.Sum256(name)
		return u.hash(new(u.start(len(name))), digest[:])
	}
	return u.hash(&u.starts[len(name)], name)
}

func (u *UserKeys) hash(start *[2]uint128, name []byte) UserKey {
	var last uint64
	if len(name) >= 8 { // the length says how far this overlaps the word before
		last = binary.LittleEndian.Uint64(name[len(name)-8:])
	} else if len(name) >= 4 {
		last = uint64(binary.LittleEndian.Uint32(name))<<32 | uint64(binary.LittleEndian.Uint32(name[len(name)-4:]))
	} else {
		for _, c := range name {
			last = last<<8 | uint64(c)
		}
	}
	a, b := start[0].plus(u.a[2], last), start[1].plus(u.b[2], last)
	for i := 3; len(name) > 8; i, name = i+1, name[8:] {
		word := binary.LittleEndian.Uint64(name)
		a, b = a.plus(u.a[i], word), b.plus(u.b[i], word)
	}
	return UserKey{scramble(a.hi), b.hi}
}

// Draws reads the random numbers of one key at a time, on one goroutine.
type Draws struct {
	// Next is the place of the next 64 bits. Each must be read only once.
	Next   uint64
	user   uint64
	cipher *kernels.Cipher
	blocks []byte
	placed kernels.Placed

	// ahead has the blocks of some of the key's places, from first on.
	ahead []byte
	first uint64
	group int // the bytes that are made at once
}

// Draws returns a reader, which must first be given a key with [Draws.Seek].
func (u *UserKeys) Draws() *Draws {
	d := &Draws{cipher: u.cipher, group: aes.BlockSize}
	if kernels.UsesVAES() { // then a group takes about as long as a block
		d.group = groupBytes
	}
	d.ahead = make([]byte, 0, d.group)
	return d
}

// Seek moves to a place among a key's numbers.
func (d *Draws) Seek(key UserKey, place uint64) { d.user, d.Next, d.ahead = key.B, place, d.ahead[:0] }

func (d *Draws) word() uint64 { return binary.LittleEndian.Uint64(d.block()) }

// block returns the block at the next place.
func (d *Draws) block() []byte {
	if d.Next-d.first >= uint64(len(d.ahead)/aes.BlockSize) {
		d.ahead, d.first = d.ahead[:d.group], d.Next
		for i := range d.group / aes.BlockSize {
			putPlace(d.ahead[aes.BlockSize*i:], d.user, d.first+uint64(i))
		}
		d.cipher.Encrypt(d.ahead)
	}
	d.Next++
	return d.ahead[aes.BlockSize*(d.Next-1-d.first):]
}

func putPlace(block []byte, user, place uint64) {
	whole := (*[aes.BlockSize]byte)(block)
	binary.LittleEndian.PutUint64(whole[:], user)
	binary.LittleEndian.PutUint64(whole[8:], place)
}

// Below returns a whole number that is exactly uniform on [0, n), for n > 0.
func (d *Draws) Below(n int64) int64 {
	for {
		// Each result has ⌊2⁶⁴/n⌋ words whose low product is at least 2⁶⁴ mod n.
		if hi, lo := bits.Mul64(d.word(), uint64(n)); lo >= uint64(n) || lo >= -uint64(n)%uint64(n) {
			return int64(hi)
		}
	}
}

// Priorities replaces each of the names, of which 63 bits count, with a random number
// that depends only on it and the user. They take the user's places from 2⁶³ on.
func (d *Draws) Priorities(user UserKey, names []uint64) {
	blocks := d.room(len(names))
	for i, name := range names {
		putPlace(blocks[aes.BlockSize*i:], user.B, name|1<<63)
	}
	d.cipher.Encrypt(blocks)
	for i := range names {
		names[i] = binary.LittleEndian.Uint64(blocks[aes.BlockSize*i:])
	}
}

// groupBytes is what the cipher does fastest.
const groupBytes = 4 * kernels.LaneGroup

// room returns at least n blocks, in whole groups.
func (d *Draws) room(n int) []byte {
	size := (aes.BlockSize*n + groupBytes - 1) &^ (groupBytes - 1)
	d.blocks = slices.Grow(d.blocks[:0], size)
	return d.blocks[:size]
}
