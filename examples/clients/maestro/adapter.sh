#!/bin/bash
maestro run --autoyes -fg --sleeptime 1 --attempts 1 --out study study.yaml
case $(tail -n 1 study/status.csv) in
  *,FINISHED,*) echo succeeded ;;
  *,FAILED,* | *,CANCELLED,* | *,TIMEDOUT,* | *,UNKNOWN,*) echo failed ;;
esac
