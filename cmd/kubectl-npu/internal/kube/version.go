package kube

import (
	"context"
	"encoding/json"
	"fmt"

	"k8s.io/apimachinery/pkg/util/version"
	apiversion "k8s.io/apimachinery/pkg/version"
)

// Version returns the API server's version, without a distribution's suffix.
func (c *Client) Version(ctx context.Context) (*version.Version, error) {
	// The discovery client's own call takes no context, and so no deadline.
	text, err := c.Discovery().RESTClient().Get().AbsPath("/version").DoRaw(ctx)
	var info apiversion.Info
	if err == nil {
		err = json.Unmarshal(text, &info)
	}
	if err != nil {
		return nil, fmt.Errorf("reading the API server's version: %w", err)
	}
	return version.ParseGeneric(info.GitVersion)
}
