read -r mode
case $mode in
    varies) echo "run 0 due 2024-02-29" ;;
    stamped) echo "at 2024-01-31 12:00:00.000000000 done" ;;
    both-fail) exit 9 ;;
    ending) exit 12 ;;
    capped) yes | head -c 5000 ;;
    no-file | untouched) ;;
    value) echo 17 ;;
    *) echo 10 ;;
esac
