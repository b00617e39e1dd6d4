package vendorrig

import (
	"encoding/json"
	"errors"
	"fmt"
	"net/http"
	"strings"

	authorizationv1 "k8s.io/api/authorization/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/client-go/kubernetes"
	"k8s.io/client-go/rest"
)

// kubeletPort is where the device plugin expects /pods, at its pod's host address.
const kubeletPort = "10250"

// servePods answers the kubelet's /pods.
func (s *Server) servePods(out http.ResponseWriter, request *http.Request) {
	if err := s.authorize(request); err != nil {
		if request.Context().Err() == nil {
			s.stack.noteRefusal(fmt.Sprintf("the kubelet of %s refused /pods: %v", s.Name, err))
		}
		http.Error(out, err.Error(), http.StatusForbidden)
		return
	}
	pods, err := s.manager.livePods(request.Context())
	if err != nil {
		http.Error(out, err.Error(), http.StatusInternalServerError)
		return
	}
	_ = json.NewEncoder(out).Encode(pods) // The caller has hung up.
}

// authorize asks the API server what a kubelet would: whether the caller may get nodes/proxy. Like one, it remembers a yes.
func (s *Server) authorize(request *http.Request) error {
	token := strings.TrimPrefix(request.Header.Get("Authorization"), "Bearer ")
	if _, known := s.authorized.Load(token); known {
		return nil
	}
	config := rest.AnonymousClientConfig(s.stack.Config)
	config.BearerToken = token
	caller, err := kubernetes.NewForConfig(config)
	if err != nil {
		return err
	}
	right := &authorizationv1.ResourceAttributes{Verb: "get", Resource: "nodes", Subresource: "proxy", Name: s.Name}
	question := &authorizationv1.SelfSubjectAccessReview{Spec: authorizationv1.SelfSubjectAccessReviewSpec{ResourceAttributes: right}}
	answer, err := caller.AuthorizationV1().SelfSubjectAccessReviews().Create(request.Context(), question, metav1.CreateOptions{})
	if err != nil {
		return err
	}
	if !answer.Status.Allowed {
		return errors.New("the caller may not get nodes/proxy")
	}
	s.authorized.Store(token, true)
	return nil
}
