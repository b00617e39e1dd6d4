driver:
  enabled: true
images:
  driver: {tag: latest}
