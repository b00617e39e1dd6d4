package kube

import (
	"context"
	"fmt"

	"k8s.io/apimachinery/pkg/util/version"
)

// Version returns the API server's version, without a distribution's suffix.
func (c *Client) Version(ctx context.Context) (*version.Version, error) {
	info, err := c.Discovery().ServerVersionWithContext(ctx)
	if err != nil {
		return nil, fmt.Errorf("reading the API server's version: %w", err)
	}
	return version.ParseGeneric(info.GitVersion)
}
