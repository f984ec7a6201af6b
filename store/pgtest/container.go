package pgtest

import (
	"context"
	"crypto/rand"
	"fmt"

	"github.com/testcontainers/testcontainers-go"
	"github.com/testcontainers/testcontainers-go/modules/postgres"
)

const image = "postgres:18-alpine"

// startContainer leaves removal to the testcontainers reaper, which acts when the test binary ends.
func startContainer(ctx context.Context, settings []string) (string, error) {
	command := []string{"postgres"}
	for _, setting := range settings {
		command = append(command, "-c", setting)
	}
	container, err := postgres.Run(ctx, image,
		postgres.WithPassword(rand.Text()), testcontainers.WithCmd(command...), postgres.BasicWaitStrategies())
	if err != nil {
		return "", fmt.Errorf("no container could be started; install PostgreSQL or set %s: %w", urlVariable, err)
	}
	return container.ConnectionString(ctx, "sslmode=disable")
}
