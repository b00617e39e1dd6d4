package glossary

// ComponentStates are where a component can stand.
var ComponentStates = Group{"States of a component", "component state", []Entry{
	{"running", "every pod is up to date and ready, and every Job has completed", ""},
	{"deploying", "pods are starting or being replaced", ""},
	{"pending", "a pod has no room or waits for something on its node, or there is no pod to run", ""},
	{"failed", "a pod cannot start, its set-up step has failed, the API server does not admit it, or a Job has given up", ""},
	{"unmanaged", "nothing is rendered for it", ""},
}}

// StepStates are the results of npu-setup's steps on a host.
var StepStates = Group{"States of a set-up step", "set-up state", []Entry{
	{"Ready", "the step is done and confirmed", ""},
	{"UpgradePending", "another driver version works, and the upgrade is not approved", "kubectl npu upgrade"},
	{"InProgress", "the host is being changed", "kubectl npu wait; to follow it, kubectl logs -f " + Pod},
	{"Waiting", "the step needs something first, such as a package, idle cards or a restart",
		"supply what the message names, and the step goes on by itself"},
	{"RebootRequired", "the change takes effect at the next boot", "reboot the node when it is idle"},
	{"Unhealthy", "a driver is installed and does not work, and is left alone",
		"find the cause with npu-smi info and dmesg on the node, then repair or remove the driver"},
	{"Failed", "the step failed, and was rolled back where it can be",
		"mend the cause that kubectl logs " + Pod + " shows, then kubectl exec " + Pod + " -- /setup/npu-setup retry " + Step},
	{"Unsupported", "the step is not safe on this host", "take the manual step that the message gives"},
}}

// CardStates are what the map of a node's cards shows.
var CardStates = Group{"States of a card", "card state", []Entry{
	{"free", "the scheduler will give the card to the next job", ""},
	{"inUse", "a job holds the card, or a part of it", ""},
	{"faulty", "the card has a fault that keeps new jobs off it", ""},
	{"heldBack", "the card gets no new job for another cause: isolation, a link that is down, or the state of its node", ""},
	{"missing", "the node should have the card, and does not offer it", ""},
}}

// Differences are the ways in which an object is not what a policy renders.
var Differences = Group{"States of an object under --policy", "object state", []Entry{
	{"missing", "the object is rendered, and not in the cluster", sync},
	{"outdated", "the object was rendered from another policy, or by another version", sync},
	{"edited", "the object has been changed since it was applied",
		sync + "; a field that another field manager owns stays, until you remove it with kubectl edit"},
	{"extra", "the object is a component's, and the policy no longer renders it", sync + ", with pruning"},
}}
