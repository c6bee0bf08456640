package dpbeam

import (
	"context"
	"crypto/ecdh"
	"crypto/hpke"
	"crypto/rand"
	"errors"
	"fmt"
	"io"
	"os"
	"path/filepath"
	"strconv"

	"cloud.google.com/go/storage"
	"github.com/apache/beam/sdks/v2/go/pkg/beam/io/filesystem"

	"github.com/dphist/dphist/internal/atomicfile"
	"github.com/dphist/dphist/internal/usage"
)

// A scratch is where the workers of one pipeline leave their sums. A bucket has no private
// folders, and may keep what is deleted. So the sums are encrypted, for a key that never
// leaves the launcher's memory.
type scratch struct {
	Folder    string
	PublicKey []byte
}

const scratchPrefix = "dphist-true-counts-"

var keyKind = hpke.DHKEM(ecdh.X25519())

// newScratch makes a new folder inside root, and returns the key that opens its sums.
func newScratch(ctx context.Context, root string) (s scratch, key hpke.PrivateKey, err error) {
	if key, err = keyKind.GenerateKey(); err != nil {
		return s, nil, err
	}
	s.PublicKey = key.PublicKey().Bytes()
	if usage.IsURL(root) {
		s.Folder, err = makeStoreFolder(ctx, root)
	} else if root, err = filepath.Abs(root); err == nil {
		s.Folder, err = os.MkdirTemp(root, scratchPrefix)
	}
	return s, key, err
}

// put replaces a slot's sum whole, so doing so twice changes nothing.
func (s scratch) put(ctx context.Context, slot int, sum []byte) error {
	key, err := keyKind.NewPublicKey(s.PublicKey)
	if err != nil {
		return err
	}
	sealed, err := hpke.Seal(key, hpke.HKDFSHA256(), hpke.AES256GCM(), []byte(slotName(slot)), sum)
	if err != nil {
		return err
	}
	return s.folder().put(ctx, slotName(slot), sealed)
}

// get fails for a sum that is not there: Beam reports no error for a job that was cancelled.
func (s scratch) get(ctx context.Context, slot int, key hpke.PrivateKey) ([]byte, error) {
	sealed, err := s.folder().get(ctx, slotName(slot))
	if err != nil {
		return nil, fmt.Errorf("counts are missing from %s: the job did not finish, or its workers do not share that folder (%w)", s.Folder, err)
	}
	sum, err := hpke.Open(key, hpke.HKDFSHA256(), hpke.AES256GCM(), []byte(slotName(slot)), sealed)
	if err != nil {
		return nil, fmt.Errorf("the counts in %s are damaged: %w", s.Folder, err)
	}
	return sum, nil
}

func slotName(slot int) string { return strconv.Itoa(slot) + ".counts" }

func (s scratch) folder() folder {
	if usage.IsURL(s.Folder) {
		return storeFolder(s.Folder)
	}
	return diskFolder(s.Folder)
}

// A folder stays empty once it has been removed, though workers may still be running.
type folder interface {
	put(ctx context.Context, name string, data []byte) error
	get(ctx context.Context, name string) ([]byte, error)
	remove(ctx context.Context) error
}

type diskFolder string

func (f diskFolder) put(_ context.Context, name string, data []byte) error {
	return atomicfile.Durable{Private: true}.WriteBytes(filepath.Join(string(f), name), data)
}

func (f diskFolder) get(_ context.Context, name string) ([]byte, error) {
	return os.ReadFile(filepath.Join(string(f), name))
}

func (f diskFolder) remove(context.Context) error { return os.RemoveAll(string(f)) }

// A storeFolder exists while its marker does. A worker writes and then looks for the
// marker, and the launcher removes the marker and then lists, so one of them sees a late object.
type storeFolder string

const markerName = "in-use"

func makeStoreFolder(ctx context.Context, root string) (string, error) {
	p, err := locate(root)
	if err != nil {
		return "", err
	}
	p = p.inside(scratchPrefix + rand.Text())
	if err := p.probe(ctx); err != nil {
		return "", err
	}
	return p.String(), p.inside(markerName).replace(ctx, writeNothing)
}

func (f storeFolder) put(ctx context.Context, name string, data []byte) error {
	p, err := locate(string(f))
	if err != nil {
		return err
	}
	errWrite := p.inside(name).replace(ctx, func(w io.Writer) error {
		_, err := w.Write(data)
		return err
	})
	if _, err := p.beam.Size(context.WithoutCancel(ctx), p.inside(markerName).escaped()); err != nil {
		return errors.Join(fmt.Errorf("the scratch folder %s has gone: %w", f, err), errWrite, p.inside(name).remove(ctx))
	}
	return errWrite
}

func (f storeFolder) get(ctx context.Context, name string) ([]byte, error) {
	p, err := locate(string(f))
	if err != nil {
		return nil, err
	}
	return filesystem.Read(ctx, p.beam, p.inside(name).escaped())
}

func (f storeFolder) remove(ctx context.Context) error {
	p, err := locate(string(f))
	if err != nil {
		return err
	}
	faults := []error{p.inside(markerName).remove(ctx)}
	err = p.inside("").list(context.WithoutCancel(ctx), func(object place, _ int64) {
		if err := object.remove(ctx); !errors.Is(err, storage.ErrObjectNotExist) { // its worker may be first
			faults = append(faults, err)
		}
	})
	return errors.Join(append(faults, err)...)
}
