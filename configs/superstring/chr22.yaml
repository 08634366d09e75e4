# Windows of megabase 20 to 21 of human chromosome 22, from Debian's hisat2. Give its path:
#   --folder 22_20-21M.fa
domain: genome
