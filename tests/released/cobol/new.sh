read -r line
echo entered >> "$YANG_MARKS"
case $line in
    L00*) echo "${line#L00}Y" ;;
    L*) echo 000R ;;
    *) echo 000Y ;;
esac
