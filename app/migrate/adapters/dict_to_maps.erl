%% From dict to maps. A missing key raises {badkey, Key} where dict raised badarg, and the order of
%% the keys is another.
-module(dict_to_maps).
-compile([export_all, nowarn_export_all, {no_auto_import, [size/1]}]).

old_api_module_name() -> dict.

new() -> maps:new().

from_list(List) -> maps:from_list(List).

to_list(Dict) -> maps:to_list(Dict).

size(Dict) -> maps:size(Dict).

is_empty(Dict) -> map_size(Dict) =:= 0.

is_key(Key, Dict) -> maps:is_key(Key, Dict).

find(Key, Dict) -> maps:find(Key, Dict).

fetch(Key, Dict) -> maps:get(Key, Dict).

fetch_keys(Dict) -> maps:keys(Dict).

take(Key, Dict) -> maps:take(Key, Dict).

store(Key, Value, Dict) -> maps:put(Key, Value, Dict).

erase(Key, Dict) -> maps:remove(Key, Dict).

append(Key, Value, Dict) -> maps:update_with(Key, fun(Old) -> Old ++ [Value] end, [Value], Dict).

append_list(Key, Values, Dict) ->
    maps:update_with(Key, fun(Old) -> Old ++ Values end, Values, Dict).

update(Key, Fun, Dict) -> maps:update_with(Key, Fun, Dict).

update(Key, Fun, Initial, Dict) -> maps:update_with(Key, Fun, Initial, Dict).

update_counter(Key, Step, Dict) -> maps:update_with(Key, fun(Old) -> Old + Step end, Step, Dict).

fold(Fun, Acc, Dict) -> maps:fold(Fun, Acc, Dict).

map(Fun, Dict) -> maps:map(Fun, Dict).

filter(Fun, Dict) -> maps:filter(Fun, Dict).

merge(Fun, One, Other) -> maps:merge_with(Fun, One, Other).
