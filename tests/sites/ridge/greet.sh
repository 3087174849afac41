#!/bin/sh
echo "export GREETING=from-ridge"
