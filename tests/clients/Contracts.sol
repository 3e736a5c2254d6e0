// SPDX-License-Identifier: Apache-2.0
pragma solidity ^0.8.24;

/// As much of an EIP-3009 token as x402 uses. Its creator hands out the money.
contract Coin {
    string public name = "Test Coin";
    string public version = "2";
    uint8 public decimals;
    mapping(address => uint256) public balanceOf;
    mapping(address => mapping(bytes32 => bool)) public authorizationState;

    event AuthorizationUsed(address indexed authorizer, bytes32 indexed nonce);
    event Transfer(address indexed from, address indexed to, uint256 value);

    constructor(uint8 places, address holder, uint256 funds) {
        decimals = places;
        balanceOf[holder] = funds;
    }

    function transferWithAuthorization(
        address from, address to, uint256 value, uint256 validAfter, uint256 validBefore, bytes32 nonce,
        uint8 v, bytes32 r, bytes32 s
    ) external {
        require(validAfter < block.timestamp && block.timestamp < validBefore, "authorization expired");
        require(!authorizationState[from][nonce], "authorization already used");
        bytes32 kind = keccak256(
            "TransferWithAuthorization(address from,address to,uint256 value,uint256 validAfter,uint256 validBefore,bytes32 nonce)"
        );
        bytes32 transfer = keccak256(abi.encode(kind, from, to, value, validAfter, validBefore, nonce));
        require(ecrecover(keccak256(abi.encodePacked("\x19\x01", domain(), transfer)), v, r, s) == from, "invalid signature");
        require(value <= balanceOf[from], "insufficient balance");
        authorizationState[from][nonce] = true;
        emit AuthorizationUsed(from, nonce);
        balanceOf[from] -= value;
        balanceOf[to] += value;
        emit Transfer(from, to, value);
    }

    function domain() private view returns (bytes32) {
        bytes32 kind = keccak256("EIP712Domain(string name,string version,uint256 chainId,address verifyingContract)");
        return keccak256(abi.encode(kind, keccak256(bytes(name)), keccak256(bytes(version)), block.chainid, this));
    }
}

/// The two reads of an ERC-8004 identity registry that a proof rests on.
contract Registry {
    mapping(uint256 => address) private owners;
    mapping(uint256 => address) public getAgentWallet;

    function assign(uint256 token, address owner, address wallet) external {
        (owners[token], getAgentWallet[token]) = (owner, wallet);
    }

    function ownerOf(uint256 token) external view returns (address) {
        require(owners[token] != address(0), "no such token");
        return owners[token];
    }
}
