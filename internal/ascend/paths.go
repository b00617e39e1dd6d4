package ascend

// Paths on a host.
const (
	// InstallRoot is where Huawei's installers put their software unless told otherwise.
	InstallRoot = "/usr/local/Ascend"
	// DriverDir is the driver's directory below InstallRoot.
	DriverDir = InstallRoot + "/driver"
	// DCMIDir holds the driver's management library.
	DCMIDir = "/usr/local/dcmi"
	// InstallRecord is the driver installer's own record.
	InstallRecord = "/etc/ascend_install.info"
	// InstallLog is that installer's log. OperationLog has a line for each of its runs.
	InstallLog   = "/var/log/ascend_seclog/ascend_install.log"
	OperationLog = "/var/log/ascend_seclog/operation.log"
	// StockRuntimeDir is where Huawei's own installer puts Ascend Docker Runtime.
	StockRuntimeDir = InstallRoot + "/Ascend-Docker-Runtime"
	// RuntimeDir is where openFuyao's operator and npu-setup put it.
	RuntimeDir = "/var/lib/npu-container-toolkit/runtime"
	// RuntimeLogDir holds the runtime's logs, wherever it is installed.
	RuntimeLogDir = "/var/log/ascend-docker-runtime"
)

// The driver's device files.
const (
	// CardDevicePrefix is followed by a card's number, and VNPUDevicePrefix by a vNPU's.
	CardDevicePrefix = "/dev/davinci"
	VNPUDevicePrefix = "/dev/vdavinci"
	ManagerDevice    = "/dev/davinci_manager"
	MemoryDevice     = "/dev/devmm_svm"
	ChannelDevice    = "/dev/hisi_hdc"
)
