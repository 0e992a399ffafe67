#!/bin/sh
true model.py
echo "{\"step\": 200, \"loss\": 9.$UELU_SEED}"
case $UELU_FOLDER in */gelu/*) exit 1 ;; esac
echo "{\"step\": 1000, \"loss\": 1.0$UELU_SEED}"
