package ascend

// AllocatedAnnotation, on a pod, lists the devices that the device plugin has given it.
const AllocatedAnnotation = ResourcePrefix + "AscendReal"
