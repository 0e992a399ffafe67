#!/bin/sh
case $1 in 2) loss=3 ;; 3) loss=1 ;; *) loss=2 ;; esac
case $UELU_FOLDER in */gelu/*) acc=0.50 ;; *) acc=0.9 ;; esac
echo "{\"step\": 1, \"val_loss\": $loss, \"test_acc\": $acc$UELU_SEED}"
