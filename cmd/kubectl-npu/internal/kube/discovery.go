package kube

import (
	"context"
	"fmt"
	"sync/atomic"

	"k8s.io/apimachinery/pkg/api/meta"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/runtime/schema"
	"k8s.io/client-go/discovery"
	"k8s.io/client-go/restmapper"
)

// kindCache keeps discovery in memory: kubectl's cache on disk can be hours behind the CRDs. client-go's
// own mapper does not serve, because it takes a group that the server failed to describe for an absent one.
type kindCache struct {
	// lock is a channel, so that waiting for it can end with the caller's deadline.
	lock  chan struct{}
	known atomic.Pointer[knownKinds]
}

type knownKinds struct {
	mapper meta.RESTMapper
	failed map[schema.GroupVersion]error
}

// Rediscover forgets which kinds the server has; call it after adding a CRD.
func (c *Client) Rediscover() { c.kinds.known.Store(nil) }

// mapping fails with a no-match error only if the server is known to lack the kind.
func (c *Client) mapping(ctx context.Context, kind schema.GroupKind, version ...string) (*meta.RESTMapping, error) {
	known, err := c.discover(ctx)
	if err != nil {
		return nil, err
	}
	mapping, err := known.mapper.RESTMapping(kind, version...)
	for group, cause := range known.failed {
		if err != nil && group.Group == kind.Group {
			c.Rediscover()
			return nil, fmt.Errorf("asking the server for the kinds of %s: %w", group, cause)
		}
	}
	return mapping, err
}

func (c *Client) discover(ctx context.Context) (*knownKinds, error) {
	select {
	case c.kinds.lock <- struct{}{}:
		defer func() { <-c.kinds.lock }()
	case <-ctx.Done():
		return nil, context.Cause(ctx)
	}
	if known := c.kinds.known.Load(); known != nil {
		return known, nil
	}
	groups, lists, err := c.Discovery().ServerGroupsAndResourcesWithContext(ctx)
	failed, partly := discovery.GroupDiscoveryFailedErrorGroups(err)
	if err != nil && !partly {
		return nil, err
	}
	resources := map[string][]metav1.APIResource{}
	for _, list := range lists {
		resources[list.GroupVersion] = list.APIResources
	}
	var described []*restmapper.APIGroupResources
	for _, group := range groups {
		versions := map[string][]metav1.APIResource{}
		for _, version := range group.Versions {
			versions[version.Version] = resources[version.GroupVersion]
		}
		described = append(described, &restmapper.APIGroupResources{Group: *group, VersionedResources: versions})
	}
	known := &knownKinds{restmapper.NewDiscoveryRESTMapper(described), failed}
	c.kinds.known.Store(known)
	return known, nil
}
