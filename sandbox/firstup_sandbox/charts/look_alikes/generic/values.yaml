service: {}
