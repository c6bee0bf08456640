package dpbeam

import (
	"context"
	"fmt"
	"io"

	beams3 "github.com/apache/beam/sdks/v2/go/pkg/beam/io/filesystem/s3"
	"github.com/aws/aws-sdk-go-v2/aws"
	"github.com/aws/aws-sdk-go-v2/config"
	"github.com/aws/aws-sdk-go-v2/feature/s3/manager"
	"github.com/aws/aws-sdk-go-v2/service/s3"
)

type s3Client struct{ *s3.Client }

func connectS3() (store, error) {
	ctx := context.Background()
	settings, err := config.LoadDefaultConfig(ctx) // first, since Beam panics if this fails
	if err != nil {
		return store{}, err
	}
	settings.ResponseChecksumValidation = aws.ResponseChecksumValidationWhenRequired // a range has none
	return store{beams3.New(ctx).(fileSystem), s3Client{s3.NewFromConfig(settings)}}, nil
}

func (c s3Client) list(ctx context.Context, bucket, prefix string, found func(string, int64)) error {
	pages := s3.NewListObjectsV2Paginator(c, &s3.ListObjectsV2Input{Bucket: &bucket, Prefix: &prefix})
	for pages.HasMorePages() {
		page, err := pages.NextPage(ctx)
		if err != nil {
			return err
		}
		for _, object := range page.Contents {
			found(aws.ToString(object.Key), aws.ToInt64(object.Size))
		}
	}
	return nil
}

// The library repeats a request that fails, but not one whose answer breaks off.
const rangeAttempts = 3

func (c s3Client) readAt(ctx context.Context, bucket, key string, b []byte, offset int64) (err error) {
	span := fmt.Sprintf("bytes=%d-%d", offset, offset+int64(len(b))-1)
	for range rangeAttempts {
		var answer *s3.GetObjectOutput
		if answer, err = c.GetObject(ctx, &s3.GetObjectInput{Bucket: &bucket, Key: &key, Range: &span}); err != nil {
			return err
		}
		_, err = io.ReadFull(answer.Body, b)
		answer.Body.Close()
		if err == nil {
			return nil
		}
	}
	return err
}

func (c s3Client) create(ctx context.Context, bucket, key string, write func(io.Writer) error) error {
	body, w := io.Pipe()
	defer body.Close()
	go func() { w.CloseWithError(write(w)) }()
	request := &s3.PutObjectInput{Bucket: &bucket, Key: &key, Body: body, IfNoneMatch: new("*")}
	_, err := manager.NewUploader(c).Upload(ctx, request) //nolint:staticcheck // Beam links this uploader already
	return err
}
