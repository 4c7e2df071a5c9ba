module keyq/templates

go 1.26.0
